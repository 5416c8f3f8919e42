-- migrate:up

alter table kernel.turn
  -- A hash of the tool calls and results of each of its last few rounds, newest first.
  add column recent_rounds bigint[] not null default '{}',
  -- The model call whose round was last added to them.
  add column compared_call_id bigint;

-- migrate:down
alter table kernel.turn drop column compared_call_id cascade, drop column recent_rounds cascade;

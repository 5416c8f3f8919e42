-- migrate:up

alter table kernel.context
  -- How many times the job that it works on has been handed down.
  add column level smallint not null default 0,
  -- If set, neither its rc nor a model can bind it a tool that this loadout lacks.
  add column ceiling text[];

-- A job that one call of `delegate` gave to a child. That call stays open until it has an outcome.
create table kernel.assignment (
  ask_id uuid primary key references kernel.redemption,
  parent_turn_id bigint not null references kernel.turn,
  -- The parent, with its version and its prompt at the time.
  context_id bigint not null references kernel.context,
  version bigint not null,
  prompt_id bigint references kernel.block,
  -- The child's.
  turn_id bigint not null references kernel.turn,
  shares_folder boolean not null,
  is_awaited boolean not null,
  -- The call ended before the child did, so the parent has yet to hear how that went.
  owes_report boolean not null default false,
  reported_ask_id uuid references kernel.ask
);
create index on kernel.assignment (parent_turn_id);
create index on kernel.assignment (context_id, version);
create index on kernel.assignment (turn_id) where owes_report;

-- The job is not claimed until one of these turns ends, or has an ask that the job's own performer can answer.
alter table kernel.job add column awaits_any bigint[];
create index on kernel.job (context_id) where awaits_any is not null;

-- Another context's ask that has been put on this one's feed, since this one waits for it.
create table kernel.relayed_ask (
  context_id bigint primary key references kernel.context,
  ask_id uuid not null references kernel.ask,
  reviewer_id integer not null references kernel.character
);

-- migrate:down
drop table kernel.relayed_ask, kernel.assignment cascade;
alter table kernel.job drop column awaits_any cascade;
alter table kernel.context drop column ceiling cascade, drop column level cascade;

-- migrate:up

-- An approval is redeemed only by the live turn that raised it, so one that came from another kernel never can be.
alter table kernel.turn
  add column is_imported boolean not null default false,
  add constraint an_imported_turn_has_ended check (ended_at is not null or not is_imported);

-- Its paths are another machine's, so it says nothing about the files here.
alter table kernel.checkpoint add column is_imported boolean not null default false;

-- The records of a whole export, between being read and being taken in. No row outlives its transaction.
create unlogged table kernel.arrival (
  xact xid8 not null default pg_current_xact_id(),
  type text not null,
  -- What the other records call it, and what it is called here.
  key text collate "C",
  local_id bigint,
  local_uid uuid,
  record jsonb not null,
  constraint an_export_holds_each_record_once unique (xact, type, key)
);

-- The rows that a whole export is made of. `upto` and `is_whole` have one item for each of `contexts`.
create type kernel.export_scope as (
  contexts bigint[], upto bigint[], is_whole boolean[],
  turns bigint[], calls bigint[], asks uuid[], blocks bigint[], bodies bigint[], checkpoints bigint[]
);

-- migrate:down
drop type kernel.export_scope cascade;
drop table kernel.arrival cascade;
alter table kernel.checkpoint drop column is_imported cascade;
alter table kernel.turn drop column is_imported cascade;

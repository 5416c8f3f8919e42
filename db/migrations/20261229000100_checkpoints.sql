-- migrate:up

-- What a path held. All null: nothing. With `skipped`: something that was not saved, and why. A folder has only a mode.
create type kernel.file_state as (mode integer, hash text, skipped text);

-- One occasion on which files changed. Its rows in file_change say which.
create table kernel.checkpoint (
  id bigint generated always as identity primary key,
  -- Makes recording safe to repeat. For a call it is the id of the ask.
  key uuid constraint a_checkpoint_is_recorded_once unique,
  cause text not null constraint cause_is_known
    check (cause in ('first', 'found', 'tool', 'call', 'job', 'undo', 'rewind', 'take_back', 'apply')),
  -- Real paths. The context's own folder comes first.
  folders text[] not null,
  -- Null for what nobody is known to have done.
  context_id bigint references kernel.context,
  version bigint,
  turn_id bigint references kernel.turn,
  ask_id uuid references kernel.ask,
  prompt_id bigint references kernel.block,
  -- The turn at whose start it was taken. What it found had happened before that turn's prompt.
  before_turn_id bigint references kernel.turn,
  -- The fork that a rewind made, or the child whose files were applied.
  other_context_id bigint references kernel.context,
  created_at timestamptz not null,
  -- Null while the call or the restore is under way.
  closed_at timestamptz,
  -- What it failed to cover, as a sentence.
  problem text,
  -- While a restore is under way, the changes that it is making.
  planned jsonb,
  -- When a call's worker was last known to live, if it was retired with the call still open.
  watched_until timestamptz,
  is_expired boolean not null default false,
  is_taken_back boolean not null default false
);
create index on kernel.checkpoint (context_id, version) where context_id is not null;
create index on kernel.checkpoint (id) where closed_at is null;
create index on kernel.checkpoint (other_context_id) where other_context_id is not null;
create index on kernel.checkpoint ((folders[1]), closed_at) where cause = 'first';

alter table kernel.file_change
  drop constraint file_change_ask_id_key,
  alter column ask_id drop not null,
  alter column turn_id drop not null,
  alter column after_hash drop not null,
  add column checkpoint_id bigint references kernel.checkpoint,
  -- As in stat(2), with the type of file. Rows from before modes were recorded have neither.
  add column before_mode integer,
  add column after_mode integer,
  add column before_skipped text,
  add column after_skipped text,
  add column is_unsure boolean not null default false,
  add column undone_by bigint references kernel.checkpoint;
drop index kernel.file_change_turn_id_idx;
create index on kernel.file_change (checkpoint_id);
-- A path can be longer than a B-tree allows.
create index on kernel.file_change using hash (path);

-- The newest prompt that the turn has been given.
alter table kernel.turn add column prompt_id bigint references kernel.block;
update kernel.turn t set prompt_id = (
  select r.block_id from kernel.revision r
  where r.context_id = t.context_id and r.version > t.start_version and r.detail ->> 'turn' = t.id::text
  order by r.version limit 1
)
where t.ended_at is null or t.id in (select turn_id from kernel.file_change);

insert into kernel.checkpoint (
  key, cause, folders, context_id, version, turn_id, ask_id, prompt_id, created_at, closed_at
)
select f.ask_id, 'tool', array[a.cwd], t.context_id, (
    select min(v.version) from kernel.revision v where v.block_id = r.result_block_id and v.context_id = t.context_id
  ), t.id, f.ask_id, t.prompt_id, r.created_at, r.created_at
from kernel.file_change f
join kernel.turn t on t.id = f.turn_id
join kernel.ask a on a.id = f.ask_id
join kernel.redemption r on r.ask_id = f.ask_id
order by f.id;
update kernel.file_change f set checkpoint_id = k.id from kernel.checkpoint k where k.key = f.ask_id;
alter table kernel.file_change alter column checkpoint_id set not null;

-- migrate:down
alter table kernel.turn drop column prompt_id cascade;
delete from kernel.file_change f using kernel.checkpoint k
where k.id = f.checkpoint_id and (k.cause <> 'tool' or f.after_hash is null);
alter table kernel.file_change
  drop column undone_by cascade, drop column is_unsure cascade, drop column after_skipped cascade,
  drop column before_skipped cascade, drop column after_mode cascade, drop column before_mode cascade,
  drop column checkpoint_id cascade,
  alter column after_hash set not null, alter column turn_id set not null, alter column ask_id set not null,
  add unique (ask_id);
drop index kernel.file_change_path_idx;
create index on kernel.file_change (turn_id);
drop table kernel.checkpoint cascade;
drop type kernel.file_state cascade;

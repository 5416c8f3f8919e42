-- migrate:up

-- Bytes addressed by their SHA-256. An object with no hash is an upload in progress.
create table kernel.object (
  id bigint generated always as identity primary key,
  hash text collate "C" constraint content_is_stored_once unique,
  size bigint not null default 0,
  content_type text not null,
  touched_at timestamptz not null
);

create table kernel.chunk (
  object_id bigint not null references kernel.object on delete cascade,
  ordinal integer not null,
  digest bytea not null,
  data bytea not null,
  primary key (object_id, ordinal)
);

alter table kernel.block add column object_id bigint references kernel.object;
create index on kernel.block (object_id) where object_id is not null;

create table kernel.drift (
  id bigint generated always as identity primary key,
  kind text not null constraint kind_is_known check (kind in ('push', 'pull', 'merge')),
  source_id bigint not null references kernel.context,
  source_version bigint not null,
  target_id bigint not null references kernel.context,
  author_id integer not null references kernel.character,
  state text not null constraint state_is_known
    check (state in ('summarising', 'staged', 'delivered', 'lost', 'failed', 'cancelled')),
  -- Kept here only while it is staged. Once delivered it is the block's.
  content text,
  source_blocks bigint[],
  block_id bigint references kernel.block,
  created_at timestamptz not null,
  delivered_at timestamptz,
  constraint drift_goes_elsewhere check (source_id <> target_id),
  constraint what_has_landed_has_a_block check ((block_id is not null) = (state in ('delivered', 'lost')))
);
create index on kernel.drift (source_id);
create index on kernel.drift (target_id);

-- A summary is written by an ordinary turn in a context of its own, the scribe, and then used for
-- a drift or for a compacted fork.
create table kernel.summary (
  scribe_id bigint primary key references kernel.context,
  source_id bigint not null references kernel.context,
  source_version bigint not null,
  source_blocks bigint[] not null,
  blocks_left_out integer not null,
  requester_id integer not null references kernel.character,
  drift_id bigint references kernel.drift unique,
  arguments jsonb not null,
  state text not null constraint state_is_known check (state in ('pending', 'done', 'failed')),
  child_id bigint references kernel.context,
  error text,
  hint text,
  created_at timestamptz not null
);

create table kernel.preset (
  verb text collate "C" not null,
  name text collate "C" not null,
  -- By flag, without its dashes.
  arguments jsonb not null,
  constraint presets_are_unique primary key (verb, name)
);

insert into kernel.preset values
  ('fork', 'full', '{}'),
  ('fork', 'window', '{"exclude": ["0:end-20"]}'),
  ('fork', 'spawn', '{"include": ["instruction"]}');

insert into kernel.character (name, kind, created_at) values ('director', 'model', now()), ('scribe', 'model', now());
insert into kernel.context_type select name, id from kernel.character where name in ('director', 'scribe');

create type kj.revised as (id bigint, version bigint, waits_for_boundary boolean);
comment on type kj.revised is
  'A block after a change. If it waits for a boundary, the model sees the change after a fork or kj.hydrate.';

create type kj.revision as (
  version bigint, change text, editor text, status text, excluded boolean, content text, created_at timestamptz
);
comment on type kj.revision is 'One step in a block''s history.';

create type kj.task as (
  id bigint, title text, status text, parent_id bigint, depth integer, author text, version bigint
);
comment on type kj.task is 'A task block. Its status is open, in_progress, done or cancelled.';

-- migrate:down
drop type kj.task, kj.revision, kj.revised cascade;
alter table kernel.block drop column object_id cascade;
drop table kernel.preset, kernel.summary, kernel.drift, kernel.chunk, kernel.object cascade;

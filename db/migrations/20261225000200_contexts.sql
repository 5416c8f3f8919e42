-- migrate:up

create table kernel.context (
  id bigint generated always as identity primary key,
  uid uuid not null default gen_random_uuid() unique,
  label text collate "C" not null,
  type text collate "C" not null references kernel.context_type,
  -- The context's place in the forest.
  parent_id bigint references kernel.context,
  -- What it reads through: base_id as of base_version. Its own versions count on from there,
  -- so along a lineage the highest version of a block is always the newest.
  base_id bigint references kernel.context,
  base_version bigint not null default 0,
  -- Whoever made a context is its director.
  creator_id integer not null references kernel.character,
  reviewer_id integer references kernel.character,
  performer_id integer not null references kernel.character,
  backend_id integer references kernel.backend,
  model text,
  cwd text,
  sandbox boolean not null default false,
  bindings text[] not null default '{}',
  -- The version at which the fork that made it was complete, and at which its rc last finished.
  forked_version bigint not null default 0,
  setup_version bigint,
  window_prefix integer,
  window_last integer,
  state text not null default 'open' constraint state_is_known check (state in ('open', 'concluded', 'archived')),
  seat smallint constraint there_are_ten_seats check (seat between 0 and 9),
  dismissed_at timestamptz,
  created_at timestamptz not null,
  constraint only_open_contexts_are_seated check (seat is null or state = 'open'),
  constraint a_window_has_both_parts check ((window_prefix is null) = (window_last is null)),
  constraint a_model_has_a_backend check ((backend_id is null) = (model is null)),
  constraint a_base_is_older_than_its_fork check (base_id < id)
);
create unique index labels_are_unique on kernel.context (label) where state <> 'archived';
create unique index a_seat_holds_one_context on kernel.context (seat) where seat is not null;
create index on kernel.context (label) where state = 'archived';
create index on kernel.context (parent_id) where parent_id is not null;
create index on kernel.context using hash (cwd);

-- The row that is locked to change a context. It is apart from kernel.context so that each delta
-- rewrites a few bytes, and so that foreign keys to the context never share its lock.
create table kernel.head (
  context_id bigint primary key references kernel.context,
  version bigint not null default 0,
  fence bigint not null default 0,
  appends bigint not null default 0,
  pruned_version bigint not null default 0,
  active_at timestamptz not null
) with (fillfactor = 50);

create type kernel.block_role as enum ('user', 'model', 'system', 'tool');
create type kernel.block_kind as enum (
  'text', 'thinking', 'tool_call', 'tool_result', 'instruction', 'drift', 'task', 'notification', 'error', 'media'
);
create type kernel.block_status as enum ('pending', 'running', 'waiting', 'done', 'error');
create type kernel.block_change as enum ('created', 'appended', 'replaced', 'updated', 'removed');

-- What never changes about a block. Forks share the row.
create table kernel.block (
  id bigint generated always as identity primary key,
  parent_id bigint references kernel.block,
  model_call_id bigint,
  created_at timestamptz not null,
  author_id integer not null references kernel.character,
  role kernel.block_role not null,
  kind kernel.block_kind not null,
  content_type text not null
);

-- Text is stored once, however many revisions and forks refer to it.
create table kernel.body (
  id bigint generated always as identity primary key,
  content text not null
);

create table kernel.revision (
  context_id bigint not null references kernel.context,
  version bigint not null,
  block_id bigint not null references kernel.block,
  body_id bigint references kernel.body,
  -- The version at which the block entered this lineage.
  born_version bigint not null,
  created_at timestamptz not null,
  editor_id integer not null references kernel.character,
  change kernel.block_change not null,
  status kernel.block_status not null,
  -- How many characters of the body followers already had. The feed sends the rest.
  known_length integer not null,
  excluded boolean not null,
  position text collate "C" not null,
  detail jsonb,
  primary key (context_id, version)
);
create index on kernel.revision (block_id, context_id, version);

-- Text streamed into a running block since its last revision. No foreign keys: each would add
-- a row lock and its WAL to the hottest write.
create table kernel.delta (
  context_id bigint not null,
  version bigint not null,
  block_id bigint not null,
  text text not null,
  primary key (context_id, version)
);

-- The versions that change no block: the context's settings, its turns and its asks.
create table kernel.event (
  context_id bigint not null references kernel.context,
  version bigint not null,
  created_at timestamptz not null,
  change text not null,
  detail jsonb not null,
  primary key (context_id, version)
);

create trigger append_only before update or delete or truncate on kernel.block
  execute function kernel.forbid_change();
create trigger append_only before update or delete or truncate on kernel.body
  execute function kernel.forbid_change();
create trigger append_only before update or delete or truncate on kernel.revision
  execute function kernel.forbid_change();
create trigger append_only before update or delete or truncate on kernel.event
  execute function kernel.forbid_change();

create type kj.block as (
  id bigint,
  role text,
  kind text,
  status text,
  content text,
  content_type text,
  author text,
  parent_id bigint,
  excluded boolean,
  position text collate "C",
  version bigint,
  detail jsonb,
  created_at timestamptz,
  content_hash text
);
comment on type kj.block is 'A block as of some version. `version` is that of its last revision.';

create type kj.change as (
  version bigint,
  change text,
  block_id bigint,
  text text,
  role text,
  kind text,
  status text,
  content_type text,
  author text,
  parent_id bigint,
  excluded boolean,
  position text collate "C",
  detail jsonb,
  created_at timestamptz
);
comment on type kj.change is 'One version of a context. A streamed append carries only block_id and text.';

-- migrate:down
drop type kj.change, kj.block cascade;
drop table kernel.event, kernel.delta, kernel.revision, kernel.body, kernel.block, kernel.head, kernel.context cascade;
drop type kernel.block_change, kernel.block_status, kernel.block_kind, kernel.block_role cascade;

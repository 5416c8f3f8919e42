-- migrate:up

create table kernel.workspace (
  name text collate "C" constraint workspace_names_are_unique primary key,
  host text not null,
  writable text[] not null,
  read_only text[] not null
);

create table kernel.background (
  ask_id uuid primary key references kernel.redemption,
  process jsonb not null,
  exit_code integer,
  ended_at timestamptz
);

alter table kernel.backend add column context_window integer not null default 200000;
-- The turn that is writing the summary with which this one will go on.
alter table kernel.turn add column scribe_turn_id bigint references kernel.turn;

alter table kernel.context
  add column workspace text collate "C" references kernel.workspace,
  add column planning boolean not null default false,
  add column janitor boolean not null default false,
  -- PATH and the toolchain variables of whoever made it.
  add column environment jsonb not null default '{}',
  -- Where its last command ended up, relative to cwd.
  add column shell_folder text;
create index on kernel.context (id) where janitor and state = 'open';

-- A job that waits for another turn is not claimed until that turn ends or asks, or the time has come.
alter table kernel.job add column awaits_id bigint references kernel.turn, add column awaits_until timestamptz;

-- Recorded with the redemption, before the file is touched, so a crash never loses the before-image.
create table kernel.file_change (
  id bigint generated always as identity primary key,
  ask_id uuid not null references kernel.redemption unique,
  turn_id bigint not null references kernel.turn,
  path text not null,
  -- Null where the file did not exist.
  before_id bigint references kernel.object,
  after_hash text not null,
  undone_at timestamptz
);
create index on kernel.file_change (turn_id);
create index on kernel.file_change (before_id);

-- The newest ended turn of a context that a character has seen.
create table kernel.reading (
  context_id bigint not null references kernel.context,
  character_id integer not null references kernel.character,
  turn_id bigint not null references kernel.turn,
  primary key (context_id, character_id)
);

-- migrate:down
alter table kernel.job drop column awaits_until, drop column awaits_id;
drop table kernel.reading, kernel.file_change, kernel.background, kernel.workspace cascade;
alter table kernel.context drop column shell_folder cascade, drop column environment cascade,
drop column janitor cascade,
  drop column planning cascade, drop column workspace cascade;
alter table kernel.turn drop column scribe_turn_id;
alter table kernel.backend drop column context_window cascade;

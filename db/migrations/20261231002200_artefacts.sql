-- migrate:up

-- The row is locked to take the next version, and stays when versions are removed, so that no number is used twice.
create table kernel.artefact_name (
  name text collate "C" primary key,
  last_version integer not null
);

-- A promoted file. What lay behind it is copied here and not referred to, so that it outlives its context.
create table kernel.artefact (
  id bigint generated always as identity primary key,
  name text collate "C" not null references kernel.artefact_name,
  version integer not null,
  kind text not null,
  path text not null,
  hash text not null,
  size bigint not null,
  is_executable boolean not null,
  -- It had been changed since the context made it.
  is_altered boolean not null,
  -- Someone else was at work in the folder when it was made.
  is_unsure boolean not null,
  context_uid uuid not null,
  context_label text not null,
  model text,
  prompt text,
  command text,
  metrics jsonb not null,
  -- The command that printed the metrics.
  metrics_command text,
  made_at timestamptz not null,
  promoter_id integer not null references kernel.character,
  promoted_at timestamptz not null,
  constraint a_version_names_one_file unique (name, version)
);

-- Its bytes, in order. A model can be larger than the largest stored object.
create table kernel.artefact_part (
  artefact_id bigint not null references kernel.artefact on delete cascade,
  ordinal integer not null,
  object_id bigint not null references kernel.object,
  primary key (artefact_id, ordinal)
);
create index on kernel.artefact_part (object_id);

create table kernel.artefact_input (
  artefact_id bigint not null references kernel.artefact on delete cascade,
  path text not null,
  -- Both are null if the file has changed since the command, and what it held then is not known.
  hash text,
  size bigint,
  -- Null unless its bytes are kept too.
  object_id bigint references kernel.object,
  primary key (artefact_id, path)
);
create index on kernel.artefact_input (object_id);

create trigger frozen before update on kernel.artefact execute function kernel.forbid_change();
create trigger frozen before update on kernel.artefact_part execute function kernel.forbid_change();
create trigger frozen before update on kernel.artefact_input execute function kernel.forbid_change();

-- migrate:down
drop table kernel.artefact_input, kernel.artefact_part, kernel.artefact, kernel.artefact_name cascade;

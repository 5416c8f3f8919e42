-- migrate:up

create schema kernel;
comment on schema kernel is 'Kaijutsu''s private tables and functions. Use schema kj instead.';

create schema kj;
comment on schema kj is 'Kaijutsu''s public API.';

create schema kj_worker;
comment on schema kj_worker is 'What Kaijutsu''s workers call. It changes between releases.';

-- Lives with the tables, not in db/functions, because their triggers need it.
create function kernel.forbid_change() returns trigger
language plpgsql set search_path = ''
as $$
begin
  raise '% is append-only', tg_table_name
    using errcode = 'KJ901', hint = 'history never changes; add to it through the functions in schema kj';
end $$;

create table kernel.release (
  only_row boolean primary key default true constraint there_is_one_release check (only_row),
  version text not null,
  migration text not null,
  digest text not null
);

create table kernel.character (
  id integer generated always as identity primary key,
  uid uuid not null default gen_random_uuid() unique,
  name text collate "C" not null constraint character_names_are_unique unique,
  kind text not null constraint character_is_human_or_model check (kind in ('human', 'model')),
  created_at timestamptz not null,
  retired_at timestamptz
);

-- Only a token's hash is kept. It is long and random, so one round of SHA-256 is enough.
create table kernel.token (
  id integer generated always as identity primary key,
  character_id integer not null references kernel.character,
  digest bytea not null unique,
  note text,
  created_at timestamptz not null,
  revoked_at timestamptz
);

create table kernel.login (
  role_name name primary key,
  character_id integer not null references kernel.character,
  is_service boolean not null
);

create table kernel.backend (
  id integer generated always as identity primary key,
  name text collate "C" not null constraint backend_names_are_unique unique,
  kind text not null,
  base_url text,
  api_key_env text,
  api_key_file text,
  script text,
  max_tokens integer not null,
  constraint a_key_has_one_source check (num_nonnulls(api_key_env, api_key_file) <= 1),
  constraint only_scripted_backends_have_scripts check ((kind = 'scripted') = (script is not null))
);

create table kernel.setting (
  only_row boolean primary key default true constraint there_is_one_set_of_settings check (only_row),
  default_reviewer_id integer not null references kernel.character,
  default_backend_id integer references kernel.backend,
  default_model text,
  constraint a_default_model_has_a_backend check ((default_backend_id is null) = (default_model is null))
);

create table kernel.context_type (
  name text collate "C" primary key,
  performer_id integer not null references kernel.character
);

insert into kernel.character (name, kind, created_at)
values ('hajime', 'human', now()), ('assistant', 'model', now()), ('coder', 'model', now());

insert into kernel.login select session_user, id, true from kernel.character where name = 'hajime';
insert into kernel.setting (default_reviewer_id) select id from kernel.character where name = 'hajime';
insert into kernel.context_type select 'default', id from kernel.character where name = 'assistant';
insert into kernel.context_type select 'coder', id from kernel.character where name = 'coder';

-- migrate:down
drop schema kj_worker, kj, kernel cascade;

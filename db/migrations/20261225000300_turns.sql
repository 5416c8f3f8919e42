-- migrate:up

create type kernel.turn_state as enum ('queued', 'running', 'waiting', 'completed', 'failed', 'cancelled');

create table kernel.turn (
  id bigint generated always as identity primary key,
  context_id bigint not null references kernel.context,
  -- The context's version before the prompt, and after the turn's end.
  start_version bigint not null,
  end_version bigint,
  -- The latest model call. With the tool calls it made, that is the current round.
  model_call_id bigint,
  created_at timestamptz not null,
  ended_at timestamptz,
  requester_id integer not null references kernel.character,
  performer_id integer not null references kernel.character,
  state kernel.turn_state not null,
  -- Model calls that have failed in a row.
  failures smallint not null default 0,
  stop_requested boolean not null default false,
  -- False once a reviewer has allowed an action without waking the model.
  resumes boolean not null default true,
  error text,
  hint text,
  constraint only_finished_turns_have_ended
    check ((ended_at is not null) = (state in ('completed', 'failed', 'cancelled'))),
  constraint failed_turns_say_why check ((error is not null) = (state = 'failed'))
);
create unique index one_live_turn_per_context on kernel.turn (context_id) where ended_at is null;
create index on kernel.turn (context_id, id);

-- Instructions and tool definitions, shared by every conversation that opens with the same.
create table kernel.preamble (
  id bigint generated always as identity primary key,
  digest bytea not null,
  instructions text not null,
  -- Text, since jsonb would reorder keys and so break the provider's prompt cache.
  tools text not null
);
-- Not unique: a second context would wait on the first one's transaction. A rare twin is harmless.
create index on kernel.preamble (digest);

create table kernel.conversation (
  id bigint generated always as identity primary key,
  context_id bigint not null references kernel.context,
  preamble_id bigint not null references kernel.preamble,
  -- Blocks have joined up to this version of the context.
  version bigint not null,
  length integer not null,
  backend_id integer not null references kernel.backend,
  model text not null,
  is_open boolean not null default true
);
create unique index one_open_conversation_per_context on kernel.conversation (context_id) where is_open;

create table kernel.entry (
  conversation_id bigint not null references kernel.conversation,
  context_id bigint not null,
  version bigint not null,
  ordinal integer not null,
  -- The author's name when the block joined, so that a rename does not alter past requests.
  speaker text,
  primary key (conversation_id, ordinal),
  foreign key (context_id, version) references kernel.revision
);

create trigger append_only before update or delete or truncate on kernel.preamble
  execute function kernel.forbid_change();
create trigger append_only before update or delete or truncate on kernel.entry
  execute function kernel.forbid_change();

create type kernel.call_state as enum ('running', 'done', 'failed', 'abandoned');

create table kernel.model_call (
  id bigint generated always as identity primary key,
  turn_id bigint not null references kernel.turn,
  conversation_id bigint not null references kernel.conversation,
  -- The context's head when the call began.
  version bigint not null,
  appends bigint not null,
  started_at timestamptz not null,
  ended_at timestamptz,
  length integer not null,
  max_tokens integer not null,
  state kernel.call_state not null,
  input_tokens integer,
  cache_write_tokens integer,
  cache_read_tokens integer,
  output_tokens integer,
  backend_kind text not null,
  stop_reason text,
  error text
);
create index on kernel.model_call (turn_id, id);

alter table kernel.turn add foreign key (model_call_id) references kernel.model_call;
alter table kernel.block add foreign key (model_call_id) references kernel.model_call;

-- What the workers offer to models, as JSON text.
create table kernel.tool (
  name text collate "C" primary key,
  definition text not null
);

create table kernel.worker (
  id uuid primary key,
  host text not null,
  pid integer not null,
  started_at timestamptz not null,
  alive_until timestamptz not null
);

-- A context's jobs run one at a time, oldest first. A finished job is deleted.
create table kernel.job (
  id bigint generated always as identity primary key,
  context_id bigint not null references kernel.context,
  kind text not null,
  turn_id bigint references kernel.turn constraint one_job_per_turn unique,
  argument jsonb,
  -- When it may be claimed: its due time, or the end of its lease while a worker holds it.
  available_at timestamptz not null,
  worker_id uuid,
  fence bigint,
  -- The process group of an action under way, for whoever takes over.
  process jsonb,
  constraint only_turn_jobs_have_turns check ((kind = 'turn') = (turn_id is not null)),
  constraint a_held_job_has_a_fence check ((worker_id is null) = (fence is null))
) with (fillfactor = 50);
create index on kernel.job (context_id, id);

create type kj.worker as (id uuid, host text, pid integer, started_at timestamptz, jobs integer);
comment on type kj.worker is 'A live worker, and how many jobs it holds.';

-- migrate:down
drop type kj.worker cascade;
drop table kernel.job, kernel.worker, kernel.tool, kernel.model_call, kernel.entry, kernel.conversation,
  kernel.preamble, kernel.turn cascade;
drop type kernel.call_state, kernel.turn_state cascade;

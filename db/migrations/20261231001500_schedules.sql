-- migrate:up

-- Marks the context that all the runs of one schedule are below. A rule that is remembered for it holds in all of them.
alter table kernel.context add column is_schedule boolean not null default false;
alter table kernel.rule
  drop constraint scope_is_known,
  drop constraint a_session_is_a_context,
  add constraint scope_is_known check (scope in ('session', 'schedule', 'project', 'always')),
  add constraint a_session_is_a_context check ((scope in ('session', 'schedule')) = (context_id is not null));

-- What every pass is told besides its task.
alter table kernel.loop add column briefing text;

create table kernel.schedule (
  context_id bigint primary key references kernel.context,
  name text collate "C" not null constraint a_name_means_one_schedule unique,
  owner_id integer not null references kernel.character,
  cron text,
  -- The minutes, hours, days, months and weekdays that `cron` names, once it has been read.
  calendar jsonb,
  every interval,
  starts_at timestamptz,
  zone text not null,
  kind text not null constraint kind_is_known check (kind in ('prompt', 'loop', 'try')),
  prompt text,
  plan text,
  check_command text,
  check_seconds integer not null,
  attempts integer not null,
  protect text[] not null,
  cwd text not null,
  model text,
  sandbox boolean not null,
  own_files boolean not null,
  environment jsonb not null,
  money numeric,
  tokens bigint,
  daily_money numeric,
  daily_tokens bigint,
  max_failures integer not null,
  failures integer not null default 0,
  -- The first due time that has no row yet.
  next_at timestamptz,
  paused_because text,
  resumed_at timestamptz,
  -- The hash of its trigger's token.
  digest bytea unique,
  created_at timestamptz not null,
  constraint a_schedule_repeats_in_one_way check (cron is null or every is null)
);

create table kernel.schedule_run (
  id bigint generated always as identity primary key,
  schedule_id bigint not null references kernel.schedule on delete cascade,
  cause text not null constraint cause_is_known check (cause in ('time', 'hand', 'trigger')),
  due_at timestamptz not null,
  state text not null constraint state_is_known check (
    state in ('starting', 'running', 'tidying', 'completed', 'failed', 'stopped', 'skipped')
  ),
  reason text,
  delivery text,
  body text,
  context_id bigint references kernel.context unique,
  -- The loop or the try, and the last turn, below that context.
  job_id bigint references kernel.context,
  turn_id bigint references kernel.turn,
  -- Its own copy of the files, for as long as it has one.
  folder text,
  -- Who is preparing or tidying it, for as long as that worker lives.
  worker_id uuid,
  -- Whether its budget is what was left of the day's.
  has_days_rest boolean not null default false,
  is_over_budget boolean not null default false,
  is_quiet boolean not null default false,
  note text,
  changed text,
  tokens bigint,
  cost numeric,
  created_at timestamptz not null,
  ended_at timestamptz,
  constraint a_skipped_run_says_why check (state <> 'skipped' or reason is not null),
  constraint only_a_finished_run_has_an_end check ((ended_at is null) = (state in ('starting', 'running', 'tidying')))
);
create unique index a_due_time_has_one_row on kernel.schedule_run (schedule_id, due_at) where cause = 'time';
create unique index runs_do_not_overlap on kernel.schedule_run (schedule_id) where ended_at is null;
create unique index a_delivery_starts_one_run on kernel.schedule_run (schedule_id, delivery) where state <> 'skipped';
create index on kernel.schedule_run (schedule_id, id);
create index on kernel.schedule_run (schedule_id, created_at) where state <> 'skipped';
create index on kernel.schedule_run (id) where turn_id is not null and not is_quiet;

-- migrate:down
drop table kernel.schedule_run, kernel.schedule cascade;
alter table kernel.loop drop column briefing cascade;
alter table kernel.context drop column is_schedule cascade;

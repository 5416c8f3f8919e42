-- migrate:up

-- Its folder is still being filled, so its model may be called but its tool calls wait.
alter table kernel.context add column awaits_folder boolean not null default false;

-- The files that a check is run against, as they were before a model could change them. Kept while that may happen.
create table kernel.originals (
  context_id bigint primary key references kernel.context,
  described jsonb not null
);

-- One job, tried several ways. Its context holds the budget, and is the parent of the attempts and their judges.
create table kernel.try (
  context_id bigint primary key references kernel.context,
  source_id bigint not null references kernel.context,
  starter_id integer not null references kernel.character,
  prompt text not null,
  check_command text not null,
  check_seconds integer not null,
  cwd text not null,
  sandbox boolean not null,
  protect text[] not null,
  before_block bigint,
  stops_at_first boolean not null,
  state text not null default 'running' constraint state_is_known check (state in ('running', 'judging', 'done')),
  -- Why the judge that was cast did not compare them.
  problem text,
  -- The fork of the kept attempt, in which work goes on.
  heir_id bigint references kernel.context,
  created_at timestamptz not null,
  ended_at timestamptz,
  constraint only_finished_tries_have_ended check ((ended_at is null) = (state <> 'done'))
);
create index on kernel.try (context_id) where ended_at is null;

create table kernel.attempt (
  context_id bigint primary key references kernel.context,
  try_id bigint not null references kernel.try,
  number integer not null,
  turn_id bigint not null references kernel.turn unique,
  model text not null,
  folder text not null,
  -- Until it begins: the turn whose first reply puts their shared request in the provider's cache.
  leader_id bigint references kernel.turn,
  -- A digest of the files that it started with, once its folder has been filled.
  start_digest text,
  caveats text[] not null default '{}',
  -- Who is filling its folder or running its check, for as long as that worker lives, and in which process.
  worker_id uuid,
  process jsonb,
  outcome text constraint outcome_is_known check (outcome in ('passed', 'failed', 'unchecked')),
  exit_code integer,
  output text,
  files integer,
  added integer,
  removed integer,
  -- The names of its changed files and the start of its patch, for a judge.
  excerpt text,
  fate text constraint fate_is_known check (fate in ('kept', 'dropped')),
  ended_at timestamptz,
  unique (try_id, number),
  constraint only_finished_attempts_have_ended check ((ended_at is null) = (outcome is null)),
  constraint only_the_check_passes_an_attempt check (outcome <> 'passed' or exit_code is not distinct from 0),
  constraint only_finished_attempts_have_a_fate check (fate is null or ended_at is not null)
);
create unique index one_attempt_is_kept on kernel.attempt (try_id) where fate = 'kept';

create table kernel.comparison (
  turn_id bigint primary key references kernel.turn,
  try_id bigint not null references kernel.try,
  first_id bigint not null references kernel.attempt,
  second_id bigint not null references kernel.attempt,
  winner_id bigint constraint the_winner_is_one_of_the_pair check (winner_id in (first_id, second_id)),
  -- The judge's, or why there is no winner. Null until it is over.
  reason text,
  unique (try_id, first_id, second_id)
);

-- Its performer is not named judge, which is a name that people give to a reviewer of their own.
insert into kernel.character (name, kind, created_at) values ('judge-of-attempts', 'model', now()) on conflict do nothing;
insert into kernel.context_type (name, performer_id, takes_default_model)
select 'judge', id, false from kernel.character where name = 'judge-of-attempts' and kind = 'model'
on conflict do nothing;

-- migrate:down
drop table kernel.comparison, kernel.attempt, kernel.try, kernel.originals cascade;
alter table kernel.context drop column awaits_folder cascade;

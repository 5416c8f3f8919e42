-- migrate:up

-- When its next heartbeat is overdue. If every worker's is, they were all away together, as in a laptop's sleep.
alter table kernel.worker add column expected_by timestamptz;

-- A worker's chore whose last round failed.
create table kernel.failing_chore (
  worker_id uuid not null references kernel.worker on delete cascade,
  chore text collate "C" not null,
  error text not null,
  hint text,
  failures integer not null,
  since timestamptz not null,
  primary key (worker_id, chore)
);

-- The process that records a log renews this. A log that outlasts it has lost that process.
alter table kernel.evidence add column alive_until timestamptz;
update kernel.evidence set alive_until = started_at where kind = 'log' and ask_id is null and ended_at is null;

-- migrate:down
alter table kernel.evidence drop column alive_until cascade;
drop table kernel.failing_chore cascade;
alter table kernel.worker drop column expected_by cascade;

-- migrate:up

-- Null for an ordinary rule. A `host` rule opens a host to a sandbox, an `inside` rule holds only for a confined
-- command, and only an `outside` rule lets a command leave its sandbox.
alter table kernel.rule add column reach text constraint reach_is_known check (reach in ('host', 'inside', 'outside'));

-- By the port that a confined job listens on, the address at which a person can open it.
alter table kernel.background add column addresses jsonb not null default '{}';

-- Each time that a confined command asked the proxy for a host.
create table kernel.connection (
  id bigint generated always as identity primary key,
  ask_id uuid not null references kernel.redemption,
  host text not null,
  port integer not null,
  -- Null if it was never reached, or was reached through the user's own proxy.
  address text,
  outcome text not null constraint outcome_is_known check (outcome in ('connected', 'blocked', 'failed')),
  reason text not null,
  opened_at timestamptz not null,
  closed_at timestamptz,
  bytes_sent bigint,
  bytes_received bigint
);
create index on kernel.connection (ask_id);

-- migrate:down
drop table kernel.connection cascade;
alter table kernel.background drop column addresses cascade;
alter table kernel.rule drop column reach cascade;

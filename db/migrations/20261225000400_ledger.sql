-- migrate:up

-- Each stage of an approval is a row whose primary key is the ask, so each happens at most once.

create table kernel.ask (
  id uuid primary key default gen_random_uuid(),
  turn_id bigint not null references kernel.turn,
  call_block_id bigint not null references kernel.block constraint one_ask_per_call unique,
  requester_id integer not null references kernel.character,
  performer_id integer not null references kernel.character,
  reviewer_id integer not null references kernel.character,
  created_at timestamptz not null,
  -- What runs is read from here, never from the block, so it is what the reviewer saw.
  tool text not null,
  source text not null,
  cwd text not null,
  constraint performer_never_reviews_itself check (performer_id <> reviewer_id)
);
create index on kernel.ask (turn_id);

create table kernel.decision (
  ask_id uuid constraint an_ask_is_answered_once primary key references kernel.ask,
  verdict text not null constraint verdict_is_known check (verdict in ('allowed', 'denied', 'void')),
  decider_id integer not null references kernel.character,
  reason text,
  created_at timestamptz not null,
  unique (ask_id, verdict)
);

create table kernel.redemption (
  ask_id uuid constraint an_approval_is_redeemed_once primary key,
  verdict text not null default 'allowed' constraint only_approvals_are_redeemed check (verdict = 'allowed'),
  result_block_id bigint not null references kernel.block,
  worker_id uuid not null,
  created_at timestamptz not null,
  foreign key (ask_id, verdict) references kernel.decision (ask_id, verdict)
);

create table kernel.outcome (
  ask_id uuid constraint an_action_ends_once primary key references kernel.redemption,
  outcome text not null constraint outcome_is_known check (outcome in ('succeeded', 'failed', 'unknown')),
  exit_code integer,
  created_at timestamptz not null
);

create trigger append_only before update or delete or truncate on kernel.ask
  execute function kernel.forbid_change();
create trigger append_only before update or delete or truncate on kernel.decision
  execute function kernel.forbid_change();
create trigger append_only before update or delete or truncate on kernel.redemption
  execute function kernel.forbid_change();
create trigger append_only before update or delete or truncate on kernel.outcome
  execute function kernel.forbid_change();

-- Pending asks are found from the live turns, so the ledger's length never slows the list.
alter table kernel.turn
  add column ask_id uuid references kernel.ask,
  add constraint only_waiting_turns_have_an_ask check (ask_id is null or state = 'waiting');

-- migrate:down
alter table kernel.turn drop column ask_id cascade;
drop table kernel.outcome, kernel.redemption, kernel.decision, kernel.ask cascade;

-- migrate:up

-- Each stage of an approval is a row whose primary key is the ask, so each happens at most once.

create table kernel.ask (
  id uuid primary key default gen_random_uuid(),
  turn_id bigint not null references kernel.turn,
  call_block_id bigint not null references kernel.block constraint one_ask_per_call unique,
  requester_id integer not null references kernel.character,
  performer_id integer not null references kernel.character,
  -- The first reviewer, and why. There is none where a rule decided.
  reviewer_id integer references kernel.character,
  routing text,
  created_at timestamptz not null,
  -- What runs is read from here, never from the block, so it is what the reviewer saw.
  tool text not null,
  source text not null,
  cwd text not null,
  variables jsonb not null,
  options jsonb not null,
  sandboxed boolean not null,
  -- What the gate made of it.
  effect text not null,
  statements jsonb not null,
  rule text not null,
  constraint performer_never_reviews_itself check (performer_id <> reviewer_id),
  unique (id, performer_id)
);
create index on kernel.ask (turn_id);
create index on kernel.ask (created_at);

-- An escalation or a reclaim. An ask's newest names its reviewer.
create table kernel.referral (
  id bigint generated always as identity primary key,
  ask_id uuid not null,
  performer_id integer not null,
  reviewer_id integer not null references kernel.character,
  referrer_id integer not null references kernel.character,
  kind text not null constraint kind_is_known check (kind in ('escalated', 'reclaimed')),
  reason text,
  created_at timestamptz not null,
  foreign key (ask_id, performer_id) references kernel.ask (id, performer_id),
  constraint performer_never_reviews_itself check (performer_id <> reviewer_id)
);
create index on kernel.referral (ask_id, id);

create table kernel.decision (
  ask_id uuid constraint an_ask_is_answered_once primary key,
  performer_id integer not null,
  verdict text not null
    constraint verdict_is_known check (verdict in ('allowed', 'denied', 'cancelled', 'void', 'undecided')),
  -- Null where the ask's rule decided.
  decider_id integer references kernel.character,
  reason text,
  created_at timestamptz not null,
  unique (ask_id, verdict),
  foreign key (ask_id, performer_id) references kernel.ask (id, performer_id),
  constraint performer_never_approves_itself check (verdict <> 'allowed' or decider_id <> performer_id)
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

-- Who reviews the contexts that a director makes. The newest row for a director holds; null revokes.
create table kernel.delegation (
  id bigint generated always as identity primary key,
  director_id integer not null references kernel.character,
  reviewer_id integer references kernel.character,
  grantor_id integer not null references kernel.character,
  created_at timestamptz not null
);
create index on kernel.delegation (director_id, id);

-- A remembered approval: of one exact source, or of every statement that begins with a prefix.
create table kernel.rule (
  id bigint generated always as identity primary key,
  ask_id uuid not null references kernel.ask,
  scope text not null constraint scope_is_known check (scope in ('session', 'project', 'always')),
  context_id bigint references kernel.context,
  cwd text,
  tool text not null,
  source text,
  prefix text[],
  created_at timestamptz not null,
  constraint a_rule_is_exact_or_a_family check (num_nonnulls(source, prefix) = 1 and cardinality(prefix) <> 0),
  constraint a_session_is_a_context check ((scope = 'session') = (context_id is not null)),
  constraint a_project_is_a_folder check ((scope = 'project') = (cwd is not null))
);
create index on kernel.rule using hash (source);
create index on kernel.rule ((prefix[1])) where prefix is not null;
create index on kernel.rule (context_id) where context_id is not null;

create table kernel.forgotten_rule (
  rule_id bigint primary key references kernel.rule,
  character_id integer not null references kernel.character,
  created_at timestamptz not null
);

create trigger append_only before update or delete or truncate on kernel.referral
  execute function kernel.forbid_change();
create trigger append_only before update or delete or truncate on kernel.delegation
  execute function kernel.forbid_change();
create trigger append_only before update or delete or truncate on kernel.rule
  execute function kernel.forbid_change();
create trigger append_only before update or delete or truncate on kernel.forgotten_rule
  execute function kernel.forbid_change();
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

-- Each character's handoff log is a context of this type, made when the first note is written.
alter table kernel.character add column log_id bigint references kernel.context;
insert into kernel.character (name, kind, created_at) values ('toolie', 'model', now());
insert into kernel.context_type select 'toolie', id from kernel.character where name = 'toolie';
insert into kernel.context_type select 'handoff', id from kernel.character where name = 'assistant';

create type kj.identities as (requester text, performer text, reviewer text);
comment on type kj.identities is 'Who caused a call, who makes it, and who would review what it asks for.';

create type kj.new_key as (id integer, "character" text, token text);
comment on type kj.new_key is 'A token, which is shown only this once.';

-- migrate:down
drop type kj.new_key, kj.identities cascade;
alter table kernel.character drop column log_id cascade;
drop table kernel.forgotten_rule, kernel.rule, kernel.delegation, kernel.referral cascade;
alter table kernel.turn drop column ask_id cascade;
drop table kernel.outcome, kernel.redemption, kernel.decision, kernel.ask cascade;

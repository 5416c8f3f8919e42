create or replace function kernel.take_ledger()
returns void
language plpgsql
as $$
declare
  imported_at constant timestamptz := kernel.now();
begin
  insert into kernel.ask (
    id, turn_id, call_block_id, requester_id, performer_id, reviewer_id, routing, tool, source, cwd, variables, options,
    sandboxed, effect, statements, rule, previews, created_at
  )
  select a.local_uid, kernel.arrived_id('turn', k.turn_id), kernel.arrived_id('block', k.call_block_id),
    kernel.arrived_id('character', a.record ->> 'requester'), kernel.arrived_id('character', a.record ->> 'performer'),
    kernel.arrived_id('character', a.record ->> 'reviewer'), k.routing, k.tool, k.source, k.cwd, k.variables,
    jsonb_set_lax(k.options, '{result_of}', to_jsonb(kernel.arrived_uid('ask', k.options ->> 'result_of', true)), false),
    k.sandboxed, k.effect, k.statements, k.rule, k.previews, k.created_at
  from kernel.arrivals('ask') a, jsonb_populate_record(null::kernel.ask, a.record) k;

  insert into kernel.decision (ask_id, performer_id, verdict, decider_id, reason, created_at)
  select k.id, k.performer_id, coalesce(d.verdict, 'void'),
    case when d.verdict is null then kernel.actor() else kernel.arrived_id('character', d.decider) end,
    case when d.verdict is null then 'it was still pending when it was exported' else d.reason end,
    coalesce(d.decided_at, imported_at)
  from kernel.arrivals('ask') a join kernel.ask k on k.id = a.local_uid,
    jsonb_to_record(a.record) d (verdict text, decider text, reason text, decided_at timestamptz);

  with ran as (
    select a.local_uid as ask_id, r.* from kernel.arrivals('ask') a, jsonb_to_record(a.record) r (
      result_block_id bigint, redeemed_at timestamptz, outcome text, exit_code integer, ended_at timestamptz
    )
    where r.redeemed_at is not null
  ), redeemed as (
    -- No worker of this kernel ran it.
    insert into kernel.redemption (ask_id, result_block_id, worker_id, created_at)
    select ask_id, kernel.arrived_id('block', result_block_id), '00000000-0000-0000-0000-000000000000', redeemed_at from ran
  )
  insert into kernel.outcome (ask_id, outcome, exit_code, created_at)
  select ask_id, coalesce(outcome, 'unknown'), exit_code, coalesce(ended_at, imported_at) from ran;

  insert into kernel.referral (
    id, ask_id, performer_id, reviewer_id, referrer_id, kind, reason, created_at
  ) overriding system value
  select a.local_id, kernel.arrived_uid('ask', f.ask_id),
    (select k.performer_id from kernel.ask k where k.id = kernel.arrived_uid('ask', f.ask_id)),
    kernel.arrived_id('character', a.record ->> 'reviewer'), kernel.arrived_id('character', a.record ->> 'referrer'),
    f.kind, f.reason, f.created_at
  from kernel.arrivals('referral') a, jsonb_populate_record(null::kernel.referral, a.record) f;
  insert into kernel.finding (id, ask_id, hook, moment, verdict, message, warning, created_at) overriding system value
  select a.local_id, kernel.arrived_uid('ask', f.ask_id), f.hook, f.moment, f.verdict, f.message, f.warning, f.created_at
  from kernel.arrivals('finding') a, jsonb_populate_record(null::kernel.finding, a.record) f;
  insert into kernel.connection (
    id, ask_id, host, port, address, outcome, reason, bytes_sent, bytes_received, opened_at, closed_at
  ) overriding system value
  select a.local_id, kernel.arrived_uid('ask', n.ask_id), n.host, n.port, n.address, n.outcome, n.reason, n.bytes_sent,
    n.bytes_received, n.opened_at, n.closed_at
  from kernel.arrivals('connection') a, jsonb_populate_record(null::kernel.connection, a.record) n;
  insert into kernel.assignment (
    ask_id, context_id, version, parent_turn_id, prompt_id, turn_id, shares_folder, is_awaited, owes_report
  )
  select kernel.arrived_uid('ask', j.ask_id), kernel.arrived_id('context', a.record ->> 'context'), j.version,
    kernel.arrived_id('turn', j.parent_turn_id), kernel.arrived_id('block', j.prompt_id, true),
    kernel.arrived_id('turn', j.turn_id), j.shares_folder, j.is_awaited, false
  from kernel.arrivals('assignment') a, jsonb_populate_record(null::kernel.assignment, a.record) j;
end $$;

comment on function kernel.take_ledger is
  'Store the export''s asks. One that was pending is void, and one that was running has an unknown outcome.';

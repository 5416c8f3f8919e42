create or replace function kernel.export_ledger(scope kernel.export_scope)
returns setof json
language plpgsql stable
as $$
begin
  return query select to_json(r) from (
    select 'ask' as type, a.id, a.turn_id, a.call_block_id, kernel.name_of(a.requester_id) as requester,
      kernel.name_of(a.performer_id) as performer, kernel.name_of(a.reviewer_id) as reviewer, a.routing, a.tool, a.source,
      a.cwd, a.variables, a.options, a.sandboxed, a.effect, a.statements, a.rule, a.previews, a.created_at,
      d.verdict, kernel.name_of(d.decider_id) as decider, d.reason, d.created_at as decided_at,
      u.result_block_id, u.created_at as redeemed_at, o.outcome, o.exit_code, o.created_at as ended_at
    from unnest(scope.asks) s (id) join kernel.ask a using (id)
    left join kernel.decision d on d.ask_id = a.id
    left join kernel.redemption u on u.ask_id = a.id
    left join kernel.outcome o on o.ask_id = a.id
    order by a.call_block_id
  ) r;
  return query select to_json(r) from (
    select 'referral' as type, f.id, f.ask_id, kernel.name_of(f.reviewer_id) as reviewer,
      kernel.name_of(f.referrer_id) as referrer, f.kind, f.reason, f.created_at
    from unnest(scope.asks) s (id) join kernel.referral f on f.ask_id = s.id order by f.id
  ) r;
  return query select to_json(r) from (
    select 'finding' as type, f.id, f.ask_id, f.hook, f.moment, f.verdict, f.message, f.warning, f.created_at
    from unnest(scope.asks) s (id) join kernel.finding f on f.ask_id = s.id order by f.id
  ) r;
  return query select to_json(r) from (
    select 'connection' as type, n.id, n.ask_id, n.host, n.port, n.address, n.outcome, n.reason, n.bytes_sent,
      n.bytes_received, n.opened_at, n.closed_at
    from unnest(scope.asks) s (id) join kernel.connection n on n.ask_id = s.id order by n.id
  ) r;
  return query select to_json(r) from (
    select 'assignment' as type, j.ask_id, c.uid as context, j.version, j.parent_turn_id, j.prompt_id, j.turn_id,
      j.shares_folder, j.is_awaited
    from unnest(scope.asks) s (id) join kernel.assignment j on j.ask_id = s.id join kernel.context c on c.id = j.context_id
    where j.turn_id in (select unnest(scope.turns)) order by c.id, j.version
  ) r;
end $$;

comment on function kernel.export_ledger is 'The asks of a whole export, with all that became of each.';

create or replace function kernel.export_usage(scope kernel.export_scope)
returns setof json
language plpgsql stable
as $$
declare
  talks bigint[] := array(select distinct m.conversation_id from unnest(scope.calls) id join kernel.model_call m using (id));
  -- The others may go on past what the export holds, so they only name their model.
  told bigint[] := array(
    select v.id from unnest(talks) id join kernel.conversation v using (id)
    where v.context_id in (select s.id from unnest(scope.contexts, scope.is_whole) s (id, is_whole) where s.is_whole)
  );
begin
  return query select to_json(r) from (
    select 'turn' as type, t.id, c.uid as context, kernel.name_of(t.requester_id) as requester,
      kernel.name_of(t.performer_id) as performer, t.state, t.error, t.hint, t.start_version, t.end_version, t.prompt_id,
      t.model_call_id, t.calls, t.is_over_budget, t.is_unattended, t.created_at, t.ended_at
    from unnest(scope.turns) s (id) join kernel.turn t using (id) join kernel.context c on c.id = t.context_id order by t.id
  ) r;
  return query select to_json(r) from (
    select 'preamble' as type, p.id, p.instructions, p.tools from kernel.preamble p
    where p.id in (select v.preamble_id from unnest(told) id join kernel.conversation v using (id)) order by p.id
  ) r;
  return query select to_json(r) from (
    select 'conversation' as type, v.id, c.uid as context, b.name as backend, v.model, v.version, v.opened_version,
      v.length, case when v.id in (select unnest(told)) then v.preamble_id end as preamble_id
    from unnest(talks) s (id) join kernel.conversation v using (id)
    join kernel.context c on c.id = v.context_id join kernel.backend b on b.id = v.backend_id order by v.id
  ) r;
  return query select to_json(r) from (
    select 'entry' as type, e.conversation_id, e.ordinal, c.uid as context, e.version, e.speaker, e.kept_bytes, e.attachment
    from unnest(told) s (id) join kernel.entry e on e.conversation_id = s.id join kernel.context c on c.id = e.context_id
    order by e.conversation_id, e.ordinal
  ) r;
  return query select to_json(r) from (
    select 'model_call' as type, m.id, m.turn_id, m.conversation_id, m.version, m.appends, m.length, m.max_tokens,
      m.options, m.backend_kind, m.is_fallback, m.state, m.stop_reason, m.error, m.input_tokens, m.cache_write_tokens,
      m.cache_read_tokens, m.output_tokens, m.cost, m.started_at, m.ended_at
    from unnest(scope.calls) id join kernel.model_call m using (id) order by m.id
  ) r;
end $$;

comment on function kernel.export_usage is 'The turns of a whole export, and what each model call was sent and cost.';

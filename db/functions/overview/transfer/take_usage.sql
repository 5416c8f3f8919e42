create or replace function kernel.take_usage()
returns void
language plpgsql
as $$
declare
  moment constant timestamptz := kernel.now();
  blank constant bigint := kernel.store_preamble('', '[]');
begin
  insert into kernel.turn (
    id, context_id, requester_id, performer_id, state, error, hint, start_version, end_version, calls, is_over_budget,
    is_unattended, created_at, ended_at, is_imported
  ) overriding system value
  select a.local_id, kernel.arrived_id('context', a.record ->> 'context'),
    kernel.arrived_id('character', a.record ->> 'requester'), kernel.arrived_id('character', a.record ->> 'performer'),
    case when t.ended_at is null then 'cancelled' else t.state end, t.error, t.hint, t.start_version, t.end_version,
    t.calls, t.is_over_budget, t.is_unattended, t.created_at, coalesce(t.ended_at, moment), true
  from kernel.arrivals('turn') a, jsonb_populate_record(null::kernel.turn, a.record) t;

  update kernel.arrival a set local_id = kernel.store_preamble(a.record ->> 'instructions', a.record ->> 'tools')
  where a.xact = pg_current_xact_id() and a.type = 'preamble';
  insert into kernel.conversation (
    id, context_id, preamble_id, backend_id, model, version, opened_version, length, is_open
  ) overriding system value
  select a.local_id, kernel.arrived_id('context', a.record ->> 'context'),
    coalesce(kernel.arrived_id('preamble', v.preamble_id), blank),
    (select b.id from kernel.backend b where b.name = a.record ->> 'backend'), v.model, v.version, v.opened_version,
    v.length, false
  from kernel.arrivals('conversation') a, jsonb_populate_record(null::kernel.conversation, a.record) v;
  insert into kernel.entry (conversation_id, ordinal, context_id, version, speaker, kept_bytes, attachment)
  select kernel.arrived_id('conversation', e.conversation_id), e.ordinal,
    kernel.arrived_id('context', a.record ->> 'context'), e.version, e.speaker, e.kept_bytes, e.attachment
  from kernel.arrivals('entry') a, jsonb_populate_record(null::kernel.entry, a.record) e;

  -- These are summed with everyone else's.
  perform kernel.refuse_export(format('the usage of model call %s is out of range', m.id))
  from kernel.arrivals('model_call') a, jsonb_populate_record(null::kernel.model_call, a.record) m,
    unnest(array[m.input_tokens, m.cache_write_tokens, m.cache_read_tokens, m.output_tokens, m.cost]) figure
  where figure not between 0 and 5e8;
  insert into kernel.model_call (
    id, turn_id, conversation_id, version, appends, length, max_tokens, options, backend_kind, is_fallback, state,
    stop_reason, error, input_tokens, cache_write_tokens, cache_read_tokens, output_tokens, cost, started_at, ended_at
  ) overriding system value
  select a.local_id, kernel.arrived_id('turn', m.turn_id), kernel.arrived_id('conversation', m.conversation_id),
    m.version, m.appends, m.length, m.max_tokens, m.options, m.backend_kind, m.is_fallback,
    case m.state when 'running' then 'abandoned' else m.state end, m.stop_reason, m.error, m.input_tokens,
    m.cache_write_tokens, m.cache_read_tokens, m.output_tokens, m.cost, m.started_at, coalesce(m.ended_at, moment)
  from kernel.arrivals('model_call') a, jsonb_populate_record(null::kernel.model_call, a.record) m;
end $$;

comment on function kernel.take_usage is
  'Store the export''s turns and model calls, all of them ended. No budget is charged for them.';

create or replace function kj_worker.measure_action(ask uuid, points jsonb)
returns void
language plpgsql security definer set search_path = ''
as $$
begin
  perform kernel.require_service();
  perform kernel.add_metrics(t.context_id, a.call_block_id, points)
  from kernel.ask a join kernel.turn t on t.id = a.turn_id where a.id = ask;
end $$;

comment on function kj_worker.measure_action is 'Store the points that a gated command has printed.';

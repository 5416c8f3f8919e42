create or replace function kernel.abandon_step(turn kernel.turn, cause text)
returns boolean
language plpgsql
as $$
declare
  started record;
begin
  for started in
    select r.ask_id, r.result_block_id,
      kernel.content(kernel.find_revision(turn.context_id, r.result_block_id)) as output
    from kernel.in_flight(turn) call
    join kernel.ask a on a.call_block_id = call.block_id
    join kernel.redemption r on r.ask_id = a.id
  loop
    perform kernel.record_outcome(turn, started.ask_id, 'unknown', null, concat_ws(
      e'\n', nullif(started.output, ''),
      format('[Outcome unknown: this was started, but %s before it reported back. It may have done some, all or '
        'none of its work, and it will not be run again.]', cause)
    ));
  end loop;
  return kernel.close_call(turn, 'abandoned', cause);
end $$;

comment on function kernel.abandon_step is
  'Settle a step that will never finish. True if that was a model call, which may be tried again.';

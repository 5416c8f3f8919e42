create or replace function kj_worker.fail_call(
  target bigint, token bigint, fault text, error text, hint text, retry_after interval, usage jsonb
)
returns interval
language plpgsql security definer set search_path = ''
as $$
declare
  turn kernel.turn := kernel.lock_turn(target, token);
  delay interval := kernel.retry_delay(fault, turn.failures + 1, retry_after);
begin
  perform kernel.close_call(turn, 'failed', error, usage => usage);
  update kernel.turn t set failures = failures + 1 where t.id = turn.id;
  if delay is null then
    perform kernel.end_turn(
      turn, 'failed', error || case when turn.failures > 0 then format(' (tried %s times)', turn.failures + 1)
        else '' end,
      hint
    );
  else
    perform kernel.move_turn(
      turn, 'queued', detail => jsonb_build_object('error', error, 'retry_in', round(extract(epoch from delay), 1))
    );
    perform kernel.release_job(j, kernel.now() + delay) from kernel.job j where j.turn_id = turn.id;
  end if;
  return delay;
end $$;

comment on function kj_worker.fail_call is
  'Record a failed call. Returns how long until it is tried again, or null if the turn failed.';

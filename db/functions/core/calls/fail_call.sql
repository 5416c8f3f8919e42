create or replace function kj_worker.fail_call(
  target bigint, token bigint, fault text, error text, hint text, retry_after interval, usage jsonb
)
returns interval
language plpgsql security definer set search_path = ''
as $$
declare
  turn kernel.turn := kernel.lock_turn(target, token);
  free_in interval;
  delay interval;
begin
  perform kernel.close_call(turn, 'failed', error, usage => usage);
  if turn.checked_key is null then
    free_in := kernel.cool_down(turn, fault, error, retry_after);
    delay := kernel.retry_delay(fault, turn.failures + 1, coalesce(free_in, retry_after));
  end if;
  update kernel.turn t set failures = failures + 1 where t.id = turn.id;
  if delay is null then
    perform kernel.end_turn(
      turn, 'failed', error || case when turn.failures > 0 then format(' (tried %s times)', turn.failures + 1)
        else '' end,
      hint
    );
    return null;
  elsif free_in = '0' and retry_after is distinct from '0' then
    delay := '0';
  end if;
  perform kernel.retry_later(turn, delay, error);
  return delay;
end $$;

comment on function kj_worker.fail_call is
  'Record a failed call. Returns how long until it is tried again, or null if the turn failed.';

create or replace function kernel.lock_lease(target bigint, token bigint)
returns kernel.job
language plpgsql
-- The worker tries again later, so a context held open in psql ties up none of its connections.
set lock_timeout = '100ms'
as $$
begin
  perform kernel.require_service();
  -- The fence is checked by the statement that locks it: a takeover that commits while this waits is seen.
  perform from kernel.head where context_id = target and fence = token for no key update;
  if not found then
    raise 'the lease on this context was lost' using errcode = 'KJ501', hint = 'stop working on this job';
  end if;
  perform set_config('kj.quiet', 'on', true);
  return (select j from kernel.job j where j.context_id = target and j.fence = token);
end $$;

comment on function kernel.lock_lease is 'Lock a context for the holder of its lease, and return the job held.';

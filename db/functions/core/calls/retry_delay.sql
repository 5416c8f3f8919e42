create or replace function kernel.retry_delay(fault text, failures integer, retry_after interval default null)
returns interval
language sql volatile
as $$
  select greatest(
    retry_after,
    -- The jitter keeps turns that failed together from coming back together.
    make_interval(secs => least(0.5 * 2 ^ (failures - 1), 30) * (0.75 + random() / 2))
  )
  -- An endpoint that cannot be reached is more often mistyped than busy, so it gets fewer tries.
  where failures < case fault when 'transient' then 10 when 'limited' then 10 when 'unreachable' then 5 else 0 end
    and (retry_after is null or retry_after <= interval '10 minutes')
$$;

comment on function kernel.retry_delay is 'How long to wait after so many failures in a row, or null to give up.';

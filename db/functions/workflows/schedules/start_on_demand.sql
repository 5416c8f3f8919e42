create or replace function kernel.start_on_demand(s kernel.schedule, cause text, body text, delivery text)
returns kj.schedule_runs
language plpgsql
as $$
declare
  moment timestamptz := kernel.now();
  run bigint;
begin
  if octet_length(body) > 65536 or length(delivery) not between 1 and 255 then
    raise 'a run''s data is at most 64 KiB, and the name of a delivery 1 to 255 characters'
      using errcode = 'KJW38', hint = 'send a summary, and where the rest can be found';
  end if;
  select r.id into run from kernel.schedule_run r
  where r.schedule_id = s.context_id and r.state <> 'skipped' and r.delivery = start_on_demand.delivery;
  -- A sender that does not name its deliveries repeats one by sending the same again soon.
  if delivery is null and cause = 'trigger' then
    select r.id into run from kernel.schedule_run r
    where r.schedule_id = s.context_id and r.state <> 'skipped' and r.created_at > moment - interval '10 minutes'
      and r.cause = 'trigger' and r.delivery is null and coalesce(r.body, '') = coalesce(start_on_demand.body, '');
  end if;
  run := coalesce(run, kernel.open_run(s, cause, moment, body, delivery));
  return (select v from kj.schedule_runs v where v.id = run);
end $$;

comment on function kernel.start_on_demand is
  'Start a run of a locked schedule now, or return the one that this delivery has started already.';

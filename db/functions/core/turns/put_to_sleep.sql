create or replace function kernel.put_to_sleep(job kernel.job, awaited bigint[], deadline timestamptz)
returns boolean
language plpgsql
as $$
begin
  -- Without this, two turns that began to wait for each other at once would each find no cycle.
  perform kernel.lock_forest();
  if job.turn_id in (
    with recursive behind (id) as (
      select unnest(awaited)
      union select unnest(j.awaits_any || j.awaits_id) from behind join kernel.job j on j.turn_id = behind.id
    )
    select id from behind
  ) then
    return false;
  end if;

  -- The claim itself watches the other turns, so that their ends never have to lock this context.
  update kernel.job j set awaits_any = awaited, awaits_until = deadline where j.id = job.id;
  perform kernel.move_turn(t, 'waiting', detail => jsonb_build_object('awaits', awaited[1]))
  from kernel.turn t where t.id = job.turn_id;
  perform kernel.release_job(job, kernel.now());
  return true;
end $$;

comment on function kernel.put_to_sleep is
  'Free a turn''s worker until there is news of some other turns. False if one of them is this one, or waits for it.';

create or replace function kj_worker.await_turn(target bigint, token bigint, ref text, timeout interval)
returns boolean
language plpgsql security definer set search_path = ''
set lock_timeout = '100ms'
as $$
declare
  job kernel.job := kernel.lock_lease(target, token);
  other bigint := kernel.find_context(ref);
  awaited bigint := (select id from kernel.turn where context_id = other and ended_at is null and ask_id is null);
  deadline timestamptz := coalesce(job.awaits_until, kernel.waking_time() + timeout, 'infinity');
begin
  if awaited is null or deadline <= kernel.waking_time() then
    update kernel.job j set awaits_id = null, awaits_until = null where j.id = job.id and j.awaits_id is not null;
    return false;
  end if;

  -- Without this, two turns that began to wait for each other at once would each find no cycle.
  perform kernel.lock_forest();
  if job.turn_id in (
    with recursive behind (id) as (
      select awaited union select j.awaits_id from behind join kernel.job j on j.turn_id = behind.id
    )
    select id from behind
  ) then
    raise 'that turn is this one, or is waiting for it, so neither could ever end'
      using errcode = 'KJ507', hint = 'finish your own reply, or send it what it needs with `kj say`';
  end if;

  -- The claim itself watches the other turn, so that turn's end never has to lock this context.
  update kernel.job j set awaits_id = awaited, awaits_until = deadline where j.id = job.id;
  perform kernel.move_turn(t, 'waiting', detail => jsonb_build_object('awaits', awaited))
  from kernel.turn t where t.id = job.turn_id;
  perform kernel.release_job(job, kernel.now());
  return true;
end $$;

comment on function kj_worker.await_turn is
  'Free the worker until another context''s turn ends or asks, or time runs out. False if there is nothing to wait '
  'for.';

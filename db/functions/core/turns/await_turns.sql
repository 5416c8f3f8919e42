create or replace function kj_worker.await_turns(target bigint, token bigint, refs text[], timeout interval)
returns boolean
language plpgsql security definer set search_path = ''
set lock_timeout = '100ms'
as $$
declare
  job kernel.job := kernel.lock_lease(target, token);
  awaited bigint[] := array(
    select (select max(t.id) from kernel.turn t where t.context_id = other)
    from unnest(refs) with ordinality named (ref, n), kernel.find_context(ref) other order by n
  );
  deadline timestamptz := coalesce(job.awaits_until, kernel.waking_time() + timeout, 'infinity');
begin
  if array_position(awaited, null) is not null or kernel.has_news(job.turn_id, awaited)
    or deadline <= kernel.waking_time()
  then
    update kernel.job j set awaits_any = null, awaits_id = null, awaits_until = null where j.id = job.id;
    -- The first to have ended is the wait's result, and needs no report as well.
    update kernel.assignment j set owes_report = false
    from (
      select t.id, c.parent_id from kernel.turn t join kernel.context c on c.id = t.context_id
      where t.id = any (awaited) and t.ended_at is not null order by t.ended_at limit 1
    ) ended
    where j.owes_report and j.turn_id = ended.id and target in (j.context_id, ended.parent_id);
    return false;
  elsif not kernel.put_to_sleep(job, awaited, deadline) then
    raise 'that turn is this one, or is waiting for it, so neither could ever end'
      using errcode = 'KJ507', hint = 'finish your own reply, or send it what it needs with `kj say`';
  end if;
  return true;
end $$;

comment on function kj_worker.await_turns is
  'Free the worker until the latest turn of one of some contexts ends or needs this one''s answer, or time runs out. '
  'False if there is nothing to wait for.';

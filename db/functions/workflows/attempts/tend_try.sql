create or replace function kernel.tend_try(target bigint, worker uuid, alive uuid[])
returns void
language plpgsql
as $$
declare
  attempt kernel.attempt;
  turn kernel.turn;
begin
  if (select c.state from kernel.context c where c.id = target) = 'archived' then
    perform kernel.end_try(target, 'its try was archived');
    return;
  end if;
  for attempt in select * from kernel.attempt a where a.try_id = target and a.ended_at is null order by a.number loop
    select * into turn from kernel.turn t where t.id = attempt.turn_id;
    if turn.state in ('failed', 'cancelled') then
      perform kernel.end_attempt(
        attempt, 'unchecked', case turn.state when 'failed' then concat_ws('; ', turn.error, turn.hint)
          else 'it was interrupted' end
      );
      continue;
    end if;

    -- The provider has cached a request once it begins to answer it. A leader that has failed is not waited for.
    if attempt.leader_id is not null and (turn.state <> 'queued' or exists (
      select from kernel.turn t left join kernel.model_call m on m.id = t.model_call_id
      where t.id = attempt.leader_id and (
        t.ended_at is not null or t.calls > 1 or m.state <> 'running'
        or m.id is not null and exists (select from kernel.since_call(t) s where s.in_round)
      )
    )) then
      perform kernel.lock_contexts(array[attempt.context_id]);
      update kernel.job j set available_at = kernel.now()
      from kernel.turn t where t.id = turn.id and j.turn_id = t.id and j.worker_id is null and t.calls = 0;
      update kernel.attempt a set leader_id = null where a.context_id = attempt.context_id;
      perform pg_notify('kj_work', '');
    end if;
    if attempt.start_digest is not null and turn.ended_at is null
      and exists (select from kernel.job j where j.context_id = attempt.context_id and j.available_at = 'infinity') then
      perform kernel.open_folder(attempt);
    end if;

    update kernel.attempt a set worker_id = worker
    where a.context_id = attempt.context_id and (a.worker_id = any (alive)) is not true
      and case when a.start_digest is not null then
        -- A child that it left at work may still change its files, and wake it.
        turn.state = 'completed' and not kernel.is_at_work(a.context_id)
      else not exists (
        -- Two copies in one process are slower than one after the other, and hold up its turns.
        select from kernel.attempt other
        where other.try_id = target and other.worker_id = worker and other.start_digest is null
      ) end
      and not exists (
        -- The folder is only on the workspace's host.
        select from kernel.context c join kernel.workspace w on w.name = c.workspace, kernel.worker k
        where c.id = a.context_id and k.id = worker and k.host <> w.host
      );
  end loop;

  perform kernel.end_comparison(k, 'it gave no answer in five minutes')
  from kernel.comparison k join kernel.turn t on t.id = k.turn_id
  where k.try_id = target and k.reason is null
    and (t.ended_at is not null or t.created_at < kernel.waking_time() - interval '5 minutes');
  perform kernel.advance_try(target);
end $$;

comment on function kernel.tend_try is
  'Move on each attempt and comparison of a locked try, giving a worker the folders and checks that no live one has.';

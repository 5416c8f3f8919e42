create or replace function kernel.end_try(target bigint, reason text)
returns void
language plpgsql
as $$
declare
  attempt kernel.attempt;
  comparison kernel.comparison;
begin
  for attempt in select * from kernel.attempt a where a.try_id = target and a.ended_at is null order by a.number loop
    perform kernel.end_attempt(attempt, 'unchecked', reason);
  end loop;
  for comparison in select * from kernel.comparison k where k.try_id = target and k.reason is null order by turn_id loop
    perform kernel.end_comparison(comparison, reason);
  end loop;
  update kernel.try t set state = 'done', ended_at = kernel.now() where t.context_id = target and t.ended_at is null;
  if found then
    perform kernel.note_change(target, 'try ended');
  end if;
end $$;

comment on function kernel.end_try is 'The only way that a locked try ends. What is still under way is stopped, for `reason`.';

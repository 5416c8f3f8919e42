create or replace function kernel.advance_try(target bigint)
returns void
language plpgsql
as $$
declare
  try kernel.try := (select t from kernel.try t where t.context_id = target);
begin
  if try.stops_at_first and exists (select from kernel.attempt a where a.try_id = target and a.outcome = 'passed') then
    perform kernel.end_try(target, 'another attempt passed first');
  elsif not exists (select from kernel.attempt a where a.try_id = target and a.ended_at is null) then
    perform kernel.start_comparisons(try) where try.state = 'running' and try.metric is null;
    if not exists (select from kernel.comparison k where k.try_id = target and k.reason is null) then
      perform kernel.end_try(target, null);
    end if;
  end if;
end $$;

comment on function kernel.advance_try is 'Take a locked try on to its judging or its end, if it is ready for that.';

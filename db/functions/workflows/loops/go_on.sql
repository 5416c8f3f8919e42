create or replace function kernel.go_on(target bigint)
returns void
language plpgsql
as $$
declare
  before text := current_setting('kj.actor', true);
begin
  perform set_config('kj.actor', l.starter_id::text, true) from kernel.loop l where l.context_id = target;
  -- Out of the way of the contexts that a person is working in.
  perform kj.conclude(c.uid::text)
  from kernel.pass p join kernel.turn t on t.id = p.turn_id join kernel.context c on c.id = t.context_id
  where p.loop_id = target and c.state = 'open'
    and not exists (select from kernel.turn live where live.context_id = c.id and live.ended_at is null)
    and p.number = (select max(k.number) from kernel.pass k where k.loop_id = target);
  perform kernel.advance_loop(target);
  perform set_config('kj.actor', coalesce(before, ''), true);
exception when others then
  -- A refusal, as of a model that has been removed since, would only recur.
  if sqlstate not like 'KJ%' then
    raise;
  end if;
  perform kernel.end_loop(target, 'gave_up', 'the next pass could not begin: ' || sqlerrm);
end $$;

comment on function kernel.go_on is 'After a pass, advance a locked loop in the name of whoever started it.';

create or replace function kernel.collect(job kernel.job, out ask_id uuid, out result jsonb)
language plpgsql
as $$
declare
  awaited bigint[];
  ready record;
begin
  select array_agg(j.turn_id order by j.version) into awaited
  from kernel.open_assignments j where j.parent_turn_id = job.turn_id;
  select j.ask_id, j.turn_id, t.state, t.ended_at, j.is_awaited into ready
  from kernel.open_assignments j join kernel.turn t on t.id = j.turn_id
  where j.parent_turn_id = job.turn_id
  -- A child that needs the parent's answer comes last, so that the others' calls are closed before the model is called.
  order by t.ended_at is null and j.is_awaited, kernel.has_news(job.turn_id, array[j.turn_id]), j.version limit 1;
  if ready.ended_at is null and ready.is_awaited and not kernel.has_news(job.turn_id, awaited)
    and kernel.put_to_sleep(job, awaited, 'infinity')
  then
    return;
  end if;

  update kernel.job j set awaits_any = null, awaits_until = null where j.id = job.id;
  update kernel.assignment j set owes_report = ready.ended_at is null,
    reported_ask_id = (
      select b.ask_id from kernel.asks_behind(array[j.turn_id]) b join kernel.turn t on t.performer_id = b.reviewer_id
      where t.id = job.turn_id order by b.created_at limit 1
    )
  where j.ask_id = ready.ask_id;
  ask_id := ready.ask_id;
  result := jsonb_build_object(
    'output', kernel.tell_of_child(ready.turn_id, job.context_id),
    'exit_code', (ready.state in ('failed', 'cancelled'))::integer
  );
end $$;

comment on function kernel.collect is
  'The result for one of a turn''s open calls of `delegate`. If none has one yet, the turn is put to sleep.';

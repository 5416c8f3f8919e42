create or replace function kernel.collect(job kernel.job, out ask_id uuid, out result jsonb)
language plpgsql
as $$
declare
  awaited bigint[];
  are_all_awaited boolean;
begin
  select array_agg(j.turn_id order by j.version), bool_and(j.is_awaited) into awaited, are_all_awaited
  from kernel.open_assignments j where j.parent_turn_id = job.turn_id;
  if are_all_awaited and not kernel.has_news(job.turn_id, awaited) and kernel.put_to_sleep(job, awaited, 'infinity') then
    return;
  end if;

  update kernel.job j set awaits_any = null, awaits_until = null where j.id = job.id;
  -- A child may end at any moment. Only within one statement do what is told and what is still owed agree.
  with ready as (
    select j.ask_id, t.state, t.ended_at
    from kernel.open_assignments j join kernel.turn t on t.id = j.turn_id
    where j.parent_turn_id = job.turn_id
    -- A child that needs the parent's answer comes last, so that the others' calls are closed before the model is called.
    order by t.ended_at is null and j.is_awaited, kernel.has_news(job.turn_id, array[j.turn_id]), j.version limit 1
  )
  update kernel.assignment j set owes_report = ready.ended_at is null,
    reported_ask_id = (
      select b.ask_id from kernel.asks_behind(array[j.turn_id]) b join kernel.turn t on t.performer_id = b.reviewer_id
      where t.id = job.turn_id order by b.created_at limit 1
    )
  from ready where j.ask_id = ready.ask_id
  returning j.ask_id, jsonb_build_object(
    'output', kernel.tell_of_child(j.turn_id, job.context_id),
    'exit_code', (ready.state in ('failed', 'cancelled'))::integer
  ) into ask_id, result;
end $$;

comment on function kernel.collect is
  'The result for one of a turn''s open calls of `delegate`. If none has one yet, the turn is put to sleep.';

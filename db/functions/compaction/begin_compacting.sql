create or replace function kernel.begin_compacting(turn kernel.turn, casting kernel.casting)
returns void
language plpgsql
as $$
declare
  job kernel.job := (select j from kernel.job j where j.turn_id = turn.id);
  scribe uuid;
begin
  -- A model that keeps reading back what the summary dropped would otherwise go round for ever.
  if (
    select count(distinct recent.conversation_id) = 4
    from (
      select * from kernel.model_call c where c.turn_id = turn.id and c.state = 'done' order by c.id desc limit 8
    ) recent
  ) then
    perform kernel.end_turn(
      turn, 'failed', 'the window keeps filling as soon as it is compacted',
      'ask for smaller steps, or check the backend''s --window'
    );
    return;
  end if;
  -- As its own model would ask, so that the turn under way is summarised too.
  perform kj_worker.act_as(turn.performer_id, c.uid, kernel.name_of(turn.requester_id))
  from kernel.context c where c.id = turn.context_id;
  scribe := kernel.request_summary(
    turn.context_id, 0, least(greatest(casting.context_window * 2, 1000), 4000000),
    'Write a continuation: all that is needed to carry on this work without the transcript. Give the goal, what was '
    'decided and why, what was done, what the latest results were, and what is left.',
    arguments => jsonb_build_object(
      'in_place', true, 'covers',
      (select kernel.append_key(h.appends) from kernel.head h where h.context_id = turn.context_id)
    )
  );
  update kernel.turn t set scribe_turn_id = (kj.latest_turn(scribe::text)).id
  where t.id = turn.id returning * into turn;
  update kernel.job j set awaits_id = turn.scribe_turn_id, awaits_until = 'infinity' where j.id = job.id;
  perform kernel.move_turn(
    turn, 'waiting', detail => jsonb_build_object('awaits', turn.scribe_turn_id, 'compacting', true)
  );
  perform kernel.release_job(job, kernel.now());
end $$;

comment on function kernel.begin_compacting is 'Park a turn while a scribe summarises its context.';

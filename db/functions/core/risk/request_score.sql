create or replace function kernel.request_score(turn kernel.turn, call bigint, source text, prompt text)
returns void
language plpgsql
as $$
declare
  job kernel.job := (select j from kernel.job j where j.turn_id = turn.id);
  scorer kernel.context;
  scoring_turn bigint;
begin
  perform kj_worker.act_as(turn.performer_id, c.uid, kernel.name_of(turn.requester_id))
  from kernel.context c where c.id = turn.context_id;
  -- A child, so that usage and budgets count it; with no model of its own, no folder and so no tools.
  select 'score-' || left(gen_random_uuid()::text, 13), t.name, t.performer_id, turn.context_id
  into scorer.label, scorer.type, scorer.performer_id, scorer.parent_id
  from kernel.find_type('scorer') t;
  scorer := kernel.insert_context(scorer);
  perform kernel.enqueue_rc(scorer.id, 'create');
  scoring_turn := kj.drive(scorer.uid::text, prompt);
  insert into kernel.scoring values (call, scoring_turn, sha256(convert_to(source, 'utf8')));

  update kernel.job j set awaits_id = scoring_turn, awaits_until = kernel.waking_time() + interval '60 seconds'
  where j.id = job.id;
  perform kernel.move_turn(turn, 'waiting', detail => jsonb_build_object('awaits', scoring_turn, 'scoring', true));
  perform kernel.release_job(job, kernel.now());
end $$;

comment on function kernel.request_score is 'Park a turn, for a minute at most, while a new context scores its call.';

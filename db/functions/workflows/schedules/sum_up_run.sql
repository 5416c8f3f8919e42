create or replace function kernel.sum_up_run(inout run kernel.schedule_run)
language plpgsql
as $$
declare
  turns bigint[] := array(
    select t.id from kernel.descendants(run.context_id) below join kernel.turn t on t.context_id = below.id
  );
  best kj.attempts;
begin
  select coalesce(sum(u.tokens), 0), coalesce(sum(u.known_cost), 0) into run.tokens, run.cost
  from kernel.context c, kj.usage('total', c.uid::text) u where c.id = run.context_id;
  run.is_over_budget := exists (select from kernel.turn t where t.id = any (turns) and t.is_over_budget);

  select a.* into best from kernel.try t join kernel.context c on c.id = t.context_id, kj.attempts_of(c.uid::text) a
  where t.context_id = run.job_id order by a.rank limit 1;
  if found then
    run.turn_id := best.turn_id;
    select format('%s of %s attempts changed files.', count(*) filter (where a.files > 0), count(*)) into run.changed
    from kernel.attempt a where a.try_id = run.job_id having sum(a.files) > 0;
  else
    run.turn_id := coalesce(
      (select max(t.id) from kernel.turn t where t.context_id = run.context_id),
      (select max(p.turn_id) from kernel.pass p where p.loop_id = run.job_id)
    );
    run.changed := coalesce(
      kernel.tell_changes(array(select k.id from kernel.helping_checkpoints(turns) k)),
      -- What could not be recorded may have been a change.
      (select string_agg(distinct v.changed, ' ') from kj.turns v where v.id = any (turns)),
      'Its files are kept in ' || run.folder || '.'
    );
  end if;
  run.note := nullif(btrim(kj.reply(run.turn_id), e' \t\r\n'), '');
end $$;

comment on function kernel.sum_up_run is 'Fill in what a run spent, changed and said.';

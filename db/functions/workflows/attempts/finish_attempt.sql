create or replace function kj_worker.finish_attempt(
  context uuid, worker uuid, exit_code integer, output text, work jsonb, problem text
)
returns void
language plpgsql security definer set search_path = ''
set lock_timeout = '100ms'
as $$
declare
  attempt kernel.attempt := kernel.lock_held_attempt(context, worker);
begin
  if attempt.start_digest is null then
    return;
  end if;
  update kernel.attempt a
  set files = (work ->> 'files')::integer, added = (work ->> 'added')::integer,
    removed = (work ->> 'removed')::integer, excerpt = work ->> 'excerpt', metrics = coalesce(work -> 'metrics', '{}'),
    caveats = a.caveats || array(select jsonb_array_elements_text(work -> 'caveats'))
  where a.context_id = attempt.context_id;
  perform kernel.end_attempt(
    attempt, case when problem is not null then 'unchecked' when exit_code = 0 then 'passed' else 'failed' end,
    coalesce(problem, output), exit_code
  );
  perform kernel.advance_try(attempt.try_id);
end $$;

comment on function kj_worker.finish_attempt is
  'Record an attempt''s one check, with the size of its `work`, or the `problem` that kept the check from running.';

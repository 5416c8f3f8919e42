create or replace function kernel.end_pass(
  pass kernel.pass, outcome text, output text, exit_code integer default null, commit_hash text default null
)
returns void
language plpgsql
as $$
declare
  starter integer := (select starter_id from kernel.loop where context_id = pass.loop_id);
  block bigint;
begin
  perform kernel.stop_work(t.context_id) from kernel.turn t where t.id = pass.turn_id and outcome = 'unchecked';
  update kernel.pass p
  set outcome = end_pass.outcome, output = end_pass.output, exit_code = end_pass.exit_code, commit = commit_hash,
    ended_at = kernel.now(), worker_id = null, process = null
  where p.turn_id = pass.turn_id;
  update kernel.loop_task t set is_done = end_pass.outcome = 'passed'
  where t.loop_id = pass.loop_id and t.number = pass.task returning t.block_id into block;
  perform kernel.revise_block(
    pass.loop_id, block, starter,
    more_detail => jsonb_build_object('task', case outcome when 'passed' then 'done' else 'open' end)
  );
  perform kernel.add_block(pass.loop_id, starter, 'system', 'notification', format(
    'Pass %s, at task %s: %s', pass.number, pass.task,
    case outcome
      when 'passed' then 'the check passed' || coalesce(', and the commit is ' || left(commit_hash, 8), '') || '.'
      when 'failed' then rtrim(e'the check failed.\n' || right(output, 2000), e'\n')
      else output
    end
  ));
end $$;

comment on function kernel.end_pass is
  'Record how the pass of a locked loop ended. Nothing else makes its task done. One that is not checked is stopped, '
  'with its children.';

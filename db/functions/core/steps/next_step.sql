create or replace function kj_worker.next_step(target bigint, token bigint)
returns jsonb
language plpgsql security definer set search_path = ''
as $$
declare
  job kernel.job := kernel.lock_lease(target, token);
  turn kernel.turn := (select t from kernel.turn t where t.id = job.turn_id);
  call kernel.revision;
  approved kernel.ask;
begin
  if job.process is not null then
    update kernel.job j set process = null where j.id = job.id;
  end if;
  if turn.ended_at is not null then
    perform kernel.release_job(job);
    return null;
  elsif turn.stop_requested then
    perform kernel.end_turn(turn, 'cancelled');
    return null;
  elsif turn.state <> 'running' then
    perform kernel.move_turn(turn, 'running');
  -- A worker asks only between steps, so a step still running is one that an earlier worker left.
  elsif kernel.abandon_step(turn, 'its worker stopped') then
    update kernel.turn t set failures = failures + 1 where t.id = turn.id returning * into turn;
    if kernel.retry_delay('transient', turn.failures) is null then
      perform kernel.end_turn(
        turn, 'failed', 'workers keep stopping during this turn', 'see the log that `kj status` names'
      );
      return null;
    end if;
  end if;

  select * into call from kernel.in_flight(turn) limit 1;
  -- A pending ask leaves its turn with no job, and a denial settles the call: an ask found here was allowed.
  if found then
    select * into approved from kernel.ask where call_block_id = call.block_id;
  end if;
  if approved.id is not null then
    return jsonb_build_object(
      'step', 'run', 'ask', approved.id, 'block', call.block_id, 'tool', approved.tool, 'source', approved.source,
      'cwd', approved.cwd, 'variables', approved.variables, 'options', approved.options, 'sandboxed',
      approved.sandboxed,
      'folders', kernel.folders(target), 'is_reviewed', approved.reviewer_id is not null,
      'key_files', kernel.key_files(), 'effect', approved.effect,
      'shown_merges', jsonb_path_query_array(coalesce(approved.previews, '[]'), '$[*].merge ? (@ != null)')
    ) || case when approved.sandboxed then kernel.describe_confinement(approved) else '{}' end;
  -- A call that was handed to its turn has yet to pass the gate, though no model will follow it.
  elsif not turn.resumes and (turn.model_call_id is not null or call.block_id is null) then
    perform kernel.end_turn(turn, 'completed');
    return null;
  elsif call.block_id is null then
    if not kernel.check_repeats(turn) then
      return null;
    end if;
    if turn.calls = 0 and (select c.sandbox from kernel.context c where c.id = target) then
      perform kernel.tell_of_sandbox(target);
    end if;
    return kernel.begin_call(turn);
  end if;
  return jsonb_build_object(
    'step', 'review', 'block', call.block_id, 'tool', call.detail -> 'tool', 'input', kernel.content(call),
    'cwd', c.cwd, 'sandbox', c.sandbox, 'shell_folder', c.shell_folder, 'folders', kernel.folders(target)
  ) from kernel.context c where c.id = target;
end $$;

comment on function kj_worker.next_step is
  'What a turn does next: call the model, review a tool call, or run one. Null ends the job.';

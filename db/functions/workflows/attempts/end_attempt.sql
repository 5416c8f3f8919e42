create or replace function kernel.end_attempt(
  attempt kernel.attempt, outcome text, output text, exit_code integer default null
)
returns void
language plpgsql
as $$
begin
  perform kernel.lock_contexts(array[attempt.context_id]);
  perform kernel.stop_work(attempt.context_id) where outcome = 'unchecked';
  update kernel.attempt a
  set outcome = end_attempt.outcome, output = end_attempt.output, exit_code = end_attempt.exit_code,
    ended_at = kernel.now(), worker_id = null, process = null, leader_id = null
  where a.context_id = attempt.context_id;
  delete from kernel.originals o where o.context_id = attempt.context_id;
  update kernel.context c set awaits_folder = false where c.id = attempt.context_id;
  delete from kernel.job j
  where j.context_id = attempt.context_id and j.available_at = 'infinity' and j.kind = 'rc';
  -- Out of the way of the contexts that a person is working in.
  update kernel.context c set state = 'concluded', seat = null
  where c.id = attempt.context_id and c.state = 'open'
    and not exists (select from kernel.turn t where t.context_id = c.id and t.ended_at is null);
  if found then
    perform kernel.record_change(attempt.context_id, 'concluded');
  end if;
  perform kernel.add_block(c.id, kernel.caller(), 'system', 'notification', format(
    'Attempt %s %s', attempt.number, case outcome
      when 'passed' then 'passed the check.'
      when 'failed' then rtrim(e'failed the check.\n' || right(output, 2000), e'\n')
      else 'was not checked: ' || output
    end
  )) from kernel.context c where c.id = attempt.try_id and c.state <> 'archived';
end $$;

comment on function kernel.end_attempt is 'The only way that an attempt of a locked try ends. One that is not checked is stopped, with its children.';

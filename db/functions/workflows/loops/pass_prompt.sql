create or replace function kernel.pass_prompt(l kernel.loop, task kernel.loop_task)
returns text
language plpgsql stable
as $$
declare
  notes text;
  latest record;
begin
  select string_agg(format(e'[%s] %s\n%s', outcome, title, left(note, 4000)), e'\n\n' order by turn_id) into notes
  from (
    select p.turn_id, p.outcome, t.title, kj.reply(p.turn_id) as note
    from kernel.pass p join kernel.loop_task t on (t.loop_id, t.number) = (p.loop_id, p.task)
    where p.loop_id in (l.context_id, l.earlier_id) order by p.turn_id desc limit 5
  ) recent
  where note is not null;
  select p.* into latest
  from kernel.pass p join kernel.loop_task t on (t.loop_id, t.number) = (p.loop_id, p.task)
  where p.loop_id in (l.context_id, l.earlier_id) and t.title = task.title and p.outcome <> 'unchecked'
  order by p.turn_id desc limit 1;

  return concat_ws(
    e'\n\n',
    format(
      'You are one pass of a loop that is working through a plan while its owner is away. Do this task, number %s of '
      '%s, and no other:', task.number, (select count(*) from kernel.loop_task t where t.loop_id = l.context_id)
    ),
    task.title,
    nullif(task.detail, ''),
    format(e'When you finish, the kernel runs this check with KJ_TASK_NUMBER=%s:\n\n%s', task.number, l.check_command),
    'The task is done only if that passes. Do not weaken the check or edit the plan.'
      || case when l.commits then ' Do not commit: the kernel commits what passes.' else '' end,
    kernel.tell_of_protection(array(
      select jsonb_array_elements_text(o.described -> 'globs') from kernel.originals o where o.context_id = l.context_id
    )),
    'If a person has to decide something, call them with kj notify "A short sentence." --sound attention. The next '
    'pass starts with no memory, so end with a brief handoff note: what you did, what you learned and what is left.',
    l.briefing,
    e'Handoff notes from the latest passes:\n\n' || notes,
    case when latest.outcome = 'failed' then
      e'The last try at this task failed the check, and its changes are still in the folder. The check said:\n\n'
        || right(latest.output, 8000)
    end
  );
end $$;

comment on function kernel.pass_prompt is 'What a pass is told: one task, the check, and what earlier passes left.';

create or replace function kernel.advance_loop(target bigint)
returns void
language plpgsql
as $$
declare
  l kernel.loop := (select k from kernel.loop k where k.context_id = target);
  task kernel.loop_task := (
    select t from kernel.loop_task t where t.loop_id = target and not t.is_done order by t.number limit 1
  );
  made integer := (select count(*) from kernel.pass p where p.loop_id = target);
  fresh kernel.context;
begin
  if task.number is null then
    perform kernel.end_loop(target, 'done', 'every task is done');
  elsif (select count(*) from kernel.pass p where p.loop_id = target and p.task = task.number) >= l.patience then
    perform kernel.end_loop(target, 'gave_up', format(
      'task %s is not done after %s %s', task.number, l.patience, case l.patience when 1 then 'pass' else 'passes' end
    ));
  elsif made >= l.max_passes then
    perform kernel.end_loop(target, 'gave_up', format('it has made all the passes that it may, %s', made));
  else
    -- A child, so that the loop's budget counts it.
    select format('%s-pass-%s', left(c.label, 80), made + 1), t.name, t.performer_id, target, l.cwd, l.sandbox,
      l.environment
    into fresh.label, fresh.type, fresh.performer_id, fresh.parent_id, fresh.cwd, fresh.sandbox, fresh.environment
    from kernel.context c, kernel.find_type(l.type) t where c.id = target;
    select * into fresh.backend_id, fresh.model from kernel.find_model(l.model);
    fresh := kernel.insert_context(fresh);
    update kernel.context c set works_alone = true where c.id = fresh.id;
    perform kj.use_workspace(fresh.uid::text, c.workspace)
    from kernel.context c where c.id = target and c.workspace is not null;
    perform kernel.enqueue_rc(fresh.id, 'create');
    insert into kernel.pass (turn_id, loop_id, number, task)
    values (kj.drive(fresh.uid::text, kernel.pass_prompt(l, task)), target, made + 1, task.number);
    perform kernel.revise_block(target, task.block_id, l.starter_id, more_detail => '{"task": "in_progress"}');
  end if;
end $$;

comment on function kernel.advance_loop is 'Begin the next pass of a locked loop that has none under way, or end it.';

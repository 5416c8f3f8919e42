create or replace function kj.set_task(context text, task bigint, status text)
returns kj.task
language plpgsql security definer set search_path = ''
as $$
declare
  target bigint := kernel.lock_context(context);
begin
  perform kernel.require_free_task(target, task);
  status := kernel.task_status(status);
  -- One that `set_tasks` left out comes back.
  if (kernel.find_revision(target, task)).detail @> '{"dropped": true}' then
    perform kernel.revise_block(
      target, task, kernel.actor(), more_detail => jsonb_build_object('task', status, 'dropped', false)
    );
  elsif kernel.require_task(target, task) <> status then
    perform kernel.revise_block(target, task, kernel.actor(), more_detail => jsonb_build_object('task', status));
  end if;
  return (select t from kj.tasks(context) t where t.id = task);
end $$;

comment on function kj.set_task is
  'Set a task to open, in_progress, done or cancelled. The model hears of it at its next call.';

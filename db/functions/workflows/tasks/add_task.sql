create or replace function kj.add_task(context text, title text, parent bigint default null)
returns kj.task
language plpgsql security definer set search_path = ''
as $$
declare
  target bigint := kernel.lock_context(context);
  added bigint;
begin
  perform kernel.require_title(title);
  if parent is not null then
    perform kernel.require_task(target, parent);
  end if;
  added := kernel.add_block(
    target, kernel.actor(), 'system', 'task', title, detail => '{"task": "open"}', parent => parent
  );
  return (select t from kj.tasks(context) t where t.id = added);
end $$;

comment on function kj.add_task is 'Add an open task, or a subtask of another.';

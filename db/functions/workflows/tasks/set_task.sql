create or replace function kj.set_task(context text, task bigint, status text)
returns kj.task
language plpgsql security definer set search_path = ''
as $$
declare
  target bigint := kernel.lock_context(context);
begin
  perform kernel.require_free_task(target, task);
  status := translate(status, ' -', '__');
  if status is null or status not in ('open', 'in_progress', 'done', 'cancelled') then
    raise '% is not a task''s status', to_json(status)
      using errcode = 'KJ412', hint = 'use open, in_progress, done or cancelled';
  elsif kernel.require_task(target, task) <> status then
    perform kernel.revise_block(target, task, kernel.actor(), more_detail => jsonb_build_object('task', status));
  end if;
  return (select t from kj.tasks(context) t where t.id = task);
end $$;

comment on function kj.set_task is
  'Set a task to open, in_progress, done or cancelled. The model hears of it at its next call.';

create or replace function kernel.require_task(target bigint, task bigint)
returns text
language plpgsql stable
as $$
declare
  status text := (kernel.find_revision(target, task)).detail ->> 'task';
begin
  if status is null then
    raise 'block % is not a task', task using errcode = 'KJ410', hint = 'use an id from `kj task list`';
  end if;
  return status;
end $$;

comment on function kernel.require_task is 'The status of a block that is a task.';

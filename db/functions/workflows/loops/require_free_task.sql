create or replace function kernel.require_free_task(target bigint, task bigint)
returns void
language plpgsql stable
as $$
begin
  if exists (select from kernel.loop_task t where t.loop_id = target and t.block_id = task) then
    raise 'task % belongs to a loop, and only its check can finish it', task
      using errcode = 'KJW05', hint = 'finish the work, and the kernel will run the check';
  end if;
end $$;

comment on function kernel.require_free_task is 'Refuse a task whose status is a loop''s to set.';

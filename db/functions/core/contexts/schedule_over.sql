create or replace function kernel.schedule_over(target bigint)
returns bigint
language sql stable
as $$ select c.id from kernel.ancestry(target) above (id) join kernel.context c using (id) where c.is_schedule limit 1 $$;

comment on function kernel.schedule_over is 'The context of the schedule that a context works for, if it works for one.';

create or replace function kernel.task_status(written text)
returns text
language plpgsql immutable
as $$
declare
  status text := translate(written, ' -', '__');
begin
  if status is null or status not in ('open', 'in_progress', 'done', 'cancelled') then
    raise '% is not a task''s status', to_json(status)
      using errcode = 'KJ412', hint = 'use open, in_progress, done or cancelled';
  end if;
  return status;
end $$;

comment on function kernel.task_status is 'A task''s status as it is stored, however its words were joined.';

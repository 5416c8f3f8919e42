create or replace function kernel.is_left_in_copy(s kernel.schedule, run kernel.schedule_run)
returns boolean
language sql stable
as $$
  select run.changed is not null and case
    when s.kind = 'try' then not exists (select from kernel.attempt a where a.try_id = run.job_id and a.fate = 'kept')
    else s.own_files
      and not exists (select from kernel.checkpoint k where k.cause = 'apply' and k.other_context_id = run.context_id)
  end
$$;

comment on function kernel.is_left_in_copy is
  'Whether a finished run made changes in a copy that have not been taken into the schedule''s folder.';

create or replace function kernel.tick_finished_tasks(s kernel.schedule, tasks jsonb)
returns jsonb
language sql stable
as $$
  with finished as (
    select distinct t.title, t.detail, t.namesake
    from (
      -- Each loop starts with the earlier ones' ticks, so the oldest need not be read.
      select r.job_id from kernel.schedule_run r
      where r.schedule_id = s.context_id and r.state <> 'skipped' and r.job_id is not null
        and not kernel.is_left_in_copy(s, r)
      order by r.created_at desc limit 100
    ) taken, lateral (
      select e.title, e.detail, e.is_done, row_number() over (partition by e.title order by e.number) as namesake
      from kernel.loop_task e where e.loop_id = taken.job_id
    ) t
    where t.is_done
  ), listed as (
    select task, n, task ->> 'title' as title, coalesce(task ->> 'detail', '') as detail,
      row_number() over (partition by task ->> 'title' order by n) as namesake
    from jsonb_array_elements(tasks) with ordinality plan (task, n)
  )
  select jsonb_agg(case when finished.title is null then task else task || '{"done": true}' end order by n)
  from listed left join finished using (title, detail, namesake)
$$;

comment on function kernel.tick_finished_tasks is
  'A plan for a run with its own files, whose folder no loop has worked in. A task is ticked if an earlier run finished '
  'it, and that run''s changes were applied or it made none.';

create or replace function kernel.inherit_rc(source bigint, child kernel.context)
returns void
language plpgsql
as $$
declare
  step text;
begin
  for step in
    select name from (
      select 'create' as name, 0 as id where child.setup_version is null
      union all
      select j.argument ->> 'step', j.id from kernel.job j
      where j.context_id = source and j.argument ->> 'step' = 'create'
      union all
      select 'fork', null
    ) steps
    group by name order by min(id) nulls last
  loop
    perform kernel.enqueue_rc(child.id, step);
  end loop;
end $$;

comment on function kernel.inherit_rc is
  'Queue a new fork''s rc: any set-up that its source had not finished, then the fork step.';

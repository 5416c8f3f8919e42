create or replace function kernel.rules_for(here kernel.context, is_confined boolean, leaves boolean)
returns setof kernel.remembered
language sql stable
as $$
  select * from kernel.remembered r
  where (r.scope = 'always' or r.context_id = here.id or kernel.is_in_project(here.cwd, r.cwd)
      or r.scope = 'schedule' and r.context_id = (select kernel.schedule_over(here.id)))
    and case when leaves then r.reach = 'outside' else is_confined or coalesce(r.reach = 'outside', true) end
$$;

comment on function kernel.rules_for is
  'The learned rules that hold for a context''s call, which may be confined, or may ask to leave its sandbox.';

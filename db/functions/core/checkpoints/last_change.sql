create or replace function kernel.last_change(path text)
returns setof kernel.path_changes
language sql stable
as $$
  -- The sum keeps the planner from reading the whole table backwards by its key.
  select * from kernel.path_changes f where f.path = last_change.path order by f.id + 0 desc limit 1
$$;

comment on function kernel.last_change is 'The newest recorded change to a path, if there is one.';

create or replace function kernel.last_change(path text)
returns setof kernel.path_changes
language sql stable
as $$
  -- Written as a range, the hash leads the order, so the planner cannot read the whole table backwards by its key.
  select * from kernel.path_changes f
  where f.path = last_change.path and not f.is_imported and hashtextextended(f.path, 0)
    between hashtextextended(last_change.path, 0) and hashtextextended(last_change.path, 0)
  order by hashtextextended(f.path, 0) desc, f.id desc limit 1
$$;

comment on function kernel.last_change is 'The newest recorded change to a path here, if there is one.';

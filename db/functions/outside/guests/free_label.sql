create or replace function kernel.free_label(stem text)
returns text
language sql stable
as $$
  select tried from generate_series(1, 10000) n, concat(left(stem, 90), '-' || nullif(n, 1)) tried
  where not exists (select from kernel.context c where c.label = tried)
  limit 1
$$;

comment on function kernel.free_label is 'A label that no context has: this one, or else with a number after it.';

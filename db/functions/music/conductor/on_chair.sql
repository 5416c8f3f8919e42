create or replace function kernel.on_chair(events jsonb, setting jsonb)
returns jsonb
language sql immutable
as $$
  select coalesce(jsonb_agg(event || setting order by n), '[]')
  from jsonb_array_elements(events) with ordinality each (event, n)
$$;

comment on function kernel.on_chair is 'Notes or controls, each with these fields of its player''s chair in place of its own.';

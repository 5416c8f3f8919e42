create or replace function kernel.vector_schema()
returns name
language sql stable
as $$
  select n.nspname from pg_extension e join pg_namespace n on n.oid = e.extnamespace
  where e.extname = 'vector' and string_to_array(e.extversion, '.')::integer[] >= '{0,7}'
$$;

comment on function kernel.vector_schema is
  'Where pgvector is, if it is installed and has halfvec. Only dynamic SQL names its types, so the functions load '
  'without it and use it from the moment it appears.';

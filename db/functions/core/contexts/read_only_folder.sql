create or replace function kernel.read_only_folder(target bigint, path text)
returns text
language sql stable
as $$
  select case when not f.value::boolean then f.key end
  from jsonb_each(kernel.folders(target)) f
  where starts_with(path || '/', rtrim(f.key, '/') || '/')
  order by length(f.key) desc
  limit 1
$$;

comment on function kernel.read_only_folder is
  'The innermost folder of a context''s workspace that holds a path, if that folder is read-only.';

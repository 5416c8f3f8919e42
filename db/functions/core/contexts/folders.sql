create or replace function kernel.folders(target bigint)
returns jsonb
language sql stable
as $$
  select coalesce(jsonb_object_agg(path, path = any (w.writable)), '{}')
  from kernel.context c join kernel.workspace w on w.name = c.workspace, unnest(w.writable || w.read_only) path
  where c.id = target
$$;

comment on function kernel.folders is 'The folders of a context''s workspace, each with whether it is writable.';

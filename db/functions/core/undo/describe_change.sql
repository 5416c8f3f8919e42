create or replace function kernel.describe_change(change kernel.path_changes, is_own boolean default true)
returns jsonb
language sql stable
as $$
  select jsonb_strip_nulls(jsonb_build_object(
    'id', change.id, 'path', change.path, 'before', change.before, 'after', change.after, 'is_unsure', change.is_unsure,
    'folder', change.folder, 'cause', change.cause, 'turn', change.turn_id, 'is_own', is_own,
    'is_undone', change.undone_at is not null, 'is_imported', nullif(change.is_imported, false)
  ))
$$;

comment on function kernel.describe_change is 'A recorded change, as the verbs that compare and restore files read it.';

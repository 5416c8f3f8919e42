create or replace function kernel.describe_files(job kernel.job)
returns jsonb
language plpgsql stable
as $$
begin
  return (
    select jsonb_build_object(
      'folders', kernel.folders(c.id), 'key_files', kernel.key_files(), 'is_new_turn', t.model_call_id is null,
      'unclosed', array(
        select jsonb_build_object('ask', k.ask_id, 'folders', k.folders) from kernel.checkpoint k
        where k.closed_at is null and k.cause = 'call' and k.context_id = c.id
      ),
      'unconfirmed', array(
        select jsonb_build_object('id', f.id, 'path', f.path, 'before', f.before)
        from kernel.unconfirmed_changes(c.id) f
      )
    )
    from kernel.context c join kernel.turn t on t.id = job.turn_id
    where c.id = job.context_id and c.cwd is not null and c.bindings <> '{}' and not c.awaits_folder
  );
end $$;

comment on function kernel.describe_files is
  'What a worker needs to keep a turn''s checkpoints, with those that an earlier worker left open. Null where the '
  'context has no folder yet, or no tools.';

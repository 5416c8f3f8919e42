create or replace function kernel.describe_action(approved kernel.ask, target bigint)
returns jsonb
language plpgsql stable
as $$
begin
  return jsonb_build_object(
    'step', 'run', 'ask', approved.id, 'block', approved.call_block_id, 'tool', approved.tool, 'source', approved.source,
    'cwd', approved.cwd, 'variables', approved.variables, 'options', approved.options, 'sandboxed', approved.sandboxed,
    'folders', kernel.folders(target), 'is_reviewed', approved.reviewer_id is not null,
    'key_files', kernel.key_files(), 'effect', approved.effect,
    'shown_merges', jsonb_path_query_array(coalesce(approved.previews, '[]'), '$[*].merge ? (@ != null)')
  ) || case when approved.sandboxed then kernel.describe_confinement(approved) else '{}' end;
end $$;

comment on function kernel.describe_action is 'The step that runs an approved call.';

create or replace function kj.path_history(full_path text)
returns table (
  before_hash text, after_hash text, cause text, is_unsure boolean, context text, model text, prompt_block bigint,
  applied_from text, changed_at timestamptz
)
language sql stable security definer set search_path = ''
as $$
  select f.before_hash collate "default", f.after_hash, f.cause, f.is_unsure, f.context, f.model, f.prompt_block,
    -- The same file in the worktree that this change was brought from.
    case when f.cause = 'apply' then child.cwd || '/' || f.path end, f.changed_at
  from kj.file_changes f
  join kernel.checkpoint k on k.id = f.checkpoint
  left join kernel.context child on child.id = k.other_context_id
  where f.full_path = path_history.full_path and not k.is_imported
  order by f.id
$$;

comment on function kj.path_history is 'Every recorded change to one file, oldest first, with who made it.';

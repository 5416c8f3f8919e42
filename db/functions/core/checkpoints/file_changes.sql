create or replace view kj.file_changes as
select f.id, c.label as context, c.uid as context_id, f.turn_id, f.ask_id,
  case when (f.before).mode is null and (f.after).mode is null and f.cause = 'tool' then f.path
    else kernel.relative_path(f.path, f.folder) end as path,
  (f.before).hash collate "C" as before_hash, (f.after).hash as after_hash, f.undone_at, f.path as full_path,
  kernel.change_kind(f.before, f.after) as change, f.cause,
  case when c.id is not null then f.prompt_id end as prompt_block, (
    select backend.name || '/' || v.model
    from kernel.ask a
    join kernel.block b on b.id = a.call_block_id
    join kernel.model_call m on m.id = b.model_call_id
    join kernel.conversation v on v.id = m.conversation_id
    join kernel.backend backend on backend.id = v.backend_id
    where a.id = f.ask_id and c.id is not null
  ) as model,
  (f.before).mode as before_mode, (f.after).mode as after_mode,
  coalesce((f.before).skipped, (f.after).skipped) as skipped, f.is_unsure, f.checkpoint_id as checkpoint,
  f.closed_at as changed_at
from kernel.path_changes f
left join kernel.context c on c.id = f.context_id and c.deleted_at is null
where kernel.change_kind(f.before, f.after) is not null;

comment on view kj.file_changes is
  'One row for each file that a call, a restore or someone else changed. `context` is null for someone else, or if it '
  'was deleted. `path` '
  'starts at the context''s folder, and `full_path` at the root. The hashes are in the content store; one is null '
  'where there was no file, or where `skipped` says why it was not saved.';

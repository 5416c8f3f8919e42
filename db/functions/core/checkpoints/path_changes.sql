create or replace view kernel.path_changes as
select f.id, f.path, f.is_unsure, f.undone_at,
  (f.before_mode, o.hash collate "default", f.before_skipped)::kernel.file_state as before,
  (f.after_mode, f.after_hash, f.after_skipped)::kernel.file_state as after,
  k.id as checkpoint_id, k.cause, k.folders[1] as folder, k.context_id, k.version, k.turn_id, k.ask_id, k.prompt_id,
  k.other_context_id, k.closed_at, k.is_imported
from kernel.file_change f
join kernel.checkpoint k on k.id = f.checkpoint_id
left join kernel.object o on o.id = f.before_id
-- A file tool's change is recorded before it is made.
where not exists (select from kernel.outcome e where k.cause = 'tool' and e.ask_id = f.ask_id and e.outcome = 'failed');

comment on view kernel.path_changes is 'Every recorded change to a file, link or folder, by its whole path.';

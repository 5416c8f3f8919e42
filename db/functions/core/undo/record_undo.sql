create or replace function kj.record_undo(context text, turn bigint)
returns void
language plpgsql security definer set search_path = ''
as $$
declare
  target bigint := kernel.lock_context(context, even_archived => true);
  paths text;
begin
  with undone as (
    update kernel.file_change f set undone_at = kernel.now() from kernel.checkpoint k
    where k.id = f.checkpoint_id and k.context_id = target and k.turn_id = record_undo.turn and k.cause = 'tool'
      and f.after_hash is not null and f.undone_at is null
    returning f.path
  )
  select string_agg(distinct path, ', ') into paths from undone;
  perform kernel.add_block(
    target, kernel.actor(), 'system', 'notification',
    format('%s undid the edits of an earlier turn to: %s', kernel.name_of(kernel.actor()), paths)
  ) where paths is not null and (select state from kernel.context where id = target) <> 'archived';
end $$;

comment on function kj.record_undo is 'Record that what kj.undoable listed has been put back, and tell the model.';

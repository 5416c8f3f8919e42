create or replace function kj.record_undo(context text, turn bigint)
returns void
language plpgsql security definer set search_path = ''
as $$
declare
  target bigint := kernel.lock_context(context, even_archived => true);
  paths text;
begin
  with undone as (
    update kernel.file_change f set undone_at = kernel.now() from kernel.turn t
    where f.turn_id = record_undo.turn and t.id = f.turn_id and t.context_id = target and f.undone_at is null
    returning f.path
  )
  select string_agg(distinct path, ', ') into paths from undone;
  perform kernel.add_block(
    target, kernel.actor(), 'system', 'notification',
    format('%s undid the edits of an earlier turn to: %s', kernel.name_of(kernel.actor()), paths)
  ) where paths is not null and (select state from kernel.context where id = target) <> 'archived';
end $$;

comment on function kj.record_undo is 'Record that `kj undo` has put a turn''s files back, and tell the model.';

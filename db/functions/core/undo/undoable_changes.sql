create or replace function kernel.undoable_changes(target bigint)
returns setof kernel.path_changes
language sql stable
as $$
  select f.id, f.path, f.is_unsure, f.undone_at, f.before, f.after, f.checkpoint_id, f.cause, f.folder, f.context_id,
    (h.checkpoint).version, (h.checkpoint).turn_id, f.ask_id, (h.checkpoint).prompt_id, f.other_context_id, f.closed_at,
    f.is_imported
  from kernel.history_of(target) h
  join kernel.path_changes f on f.checkpoint_id = (h.checkpoint).id
  where h.is_own and f.undone_at is null and (f.turn_id is not null or f.cause = 'apply')
    -- Running the tests writes ignored files, and an undo passes over that. Deleting one is worth a word.
    and ('it is ignored' is distinct from coalesce((f.before).skipped, (f.after).skipped) or (f.after).mode is null)
$$;

comment on function kernel.undoable_changes is 'The changes of a context''s turns and applies that are not undone yet.';

create or replace function kj.undoable(context text, turn bigint default null)
returns setof kj.file_changes
language plpgsql stable security definer set search_path = ''
as $$
declare
  here kj.contexts := kj.context(context);
  chosen bigint := (
    select max(f.turn_id) from kj.file_changes f
    where f.context_id = here.id and f.cause = 'tool' and f.undone_at is null
      and f.turn_id = coalesce(undoable.turn, f.turn_id)
  );
  edit kj.file_changes;
begin
  perform kernel.require_idle(kernel.find_context(here.id::text));
  perform kernel.require_edits(chosen, coalesce('turn ' || turn, here.label));
  for edit in
    select * from kj.file_changes f
    where f.context_id = here.id and f.turn_id = chosen and f.cause = 'tool' and f.undone_at is null order by f.id
  loop
    edit.path := edit.full_path;
    return next edit;
  end loop;
end $$;

comment on function kj.undoable is
  'What the write and edit tools changed, by whole path, in an idle context''s turn, or in its latest that has some '
  'left to undo.';

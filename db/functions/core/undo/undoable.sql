create or replace function kj.undoable(context text, turn bigint default null)
returns setof kj.file_changes
language plpgsql stable security definer set search_path = ''
as $$
declare
  here kj.contexts := kj.context(context);
  chosen bigint := (
    select max(f.turn_id) from kj.file_changes f
    where f.context_id = here.id and f.undone_at is null and f.turn_id = coalesce(undoable.turn, f.turn_id)
  );
begin
  perform kernel.require_idle(kernel.find_context(here.id::text));
  if chosen is null then
    raise 'there are no file edits to undo in %', coalesce('turn ' || turn, here.label)
      using errcode = 'KJ506', hint = 'only what the write and edit tools did can be undone, and not what commands did';
  end if;
  return query select * from kj.file_changes f where f.turn_id = chosen and f.undone_at is null order by f.id;
end $$;

comment on function kj.undoable is
  'The file changes of an idle context''s turn, or of its latest turn that has some left to undo.';

create or replace function kj.turn_to_undo(context text, turn bigint default null)
returns bigint
language plpgsql stable security definer set search_path = '' set jit = off
as $$
declare
  target bigint := kernel.find_context(context);
  chosen bigint;
  chosen_version bigint;
  unrecorded bigint;
begin
  select max(f.turn_id), max(f.version) into chosen, chosen_version
  from kernel.undoable_changes(target) f where f.turn_id = coalesce(turn, f.turn_id);
  -- Passing over it would take back earlier work in its place.
  unrecorded := case when turn is null then kernel.unrecorded_turn(target, coalesce(chosen_version, 0)) end;
  if unrecorded is not null then
    raise 'nothing was undone, because what turn % changed was not recorded', unrecorded
      using errcode = 'KJR09', hint = format('`kj diff --turn %s` says why', unrecorded)
        || coalesce('; --turn ' || chosen || ' undoes the turn before', '');
  end if;
  return kernel.require_edits(chosen, coalesce('turn ' || turn, (kj.context(context)).label));
end $$;

comment on function kj.turn_to_undo is
  'The turn given, or else the latest, if it has changes that are not undone yet. It refuses to pass over a turn whose '
  'changes are not known.';

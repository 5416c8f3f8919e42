create or replace function kj.turn_to_undo(context text, turn bigint default null)
returns bigint
language plpgsql stable security definer set search_path = '' set jit = off
as $$
declare
  chosen bigint := (
    select max(f.turn_id)
    from kernel.history_of(kernel.find_context(context)) h
    join kernel.path_changes f on f.checkpoint_id = (h.checkpoint).id
    where h.is_own and f.undone_at is null and f.turn_id = coalesce(turn, f.turn_id)
      and 'it is ignored' is distinct from coalesce((f.before).skipped, (f.after).skipped)
  );
begin
  return kernel.require_edits(chosen, coalesce('turn ' || turn, (kj.context(context)).label));
end $$;

comment on function kj.turn_to_undo is 'The turn given, or else the latest, if it has changes that are not undone yet.';

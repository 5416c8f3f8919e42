create or replace function kj.apply_to_undo(context text)
returns bigint[]
language plpgsql stable security definer set search_path = '' set jit = off
as $$
declare
  target bigint := kernel.find_context(context);
begin
  return array(
    with standing as (select * from kernel.undoable_changes(target))
    select f.id from standing f
    where f.turn_id is null and f.checkpoint_id = (select max(s.checkpoint_id) from standing s)
      and kernel.unrecorded_turn(target, f.version) is null
  );
end $$;

comment on function kj.apply_to_undo is
  'The ids of an apply''s changes, if it came after every turn that has something to undo. Otherwise none.';

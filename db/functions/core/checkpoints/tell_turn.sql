create or replace function kernel.tell_turn(turn kernel.turn)
returns text
language plpgsql stable set plan_cache_mode = force_generic_plan set enable_seqscan = off set jit = off
as $$
declare
  taken record;
begin
  select array_agg(k.id) as ids, string_agg(distinct k.problem, ' ') as problems,
    bool_or(k.closed_at is null) as is_open
  into taken from kernel.helping_checkpoints(array[turn.id]) k;
  if taken.ids is null then
    return null;
  end if;
  return nullif(concat_ws(
    ' ', kernel.tell_changes(taken.ids), taken.problems,
    case when taken.is_open then 'A call was cut off, and `kj diff` will show what it changed.' end
  ), '');
end $$;

comment on function kernel.tell_turn is 'The line with which a turn ends: which files it changed. Null if none.';

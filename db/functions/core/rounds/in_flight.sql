create or replace function kernel.in_flight(turn kernel.turn)
returns setof kernel.revision
language plpgsql stable set plan_cache_mode = force_generic_plan
as $$
begin
  return query
  select (revision).* from kernel.since_call(turn)
  where (revision).status in ('pending', 'waiting') or ((revision).status = 'running' and not exists (
    select from kernel.open_assignments j
    where j.parent_turn_id = turn.id and (revision).block_id in (j.call_block_id, j.result_block_id)
  ));
end $$;

comment on function kernel.in_flight is
  'A turn''s unsettled blocks, in order, but for calls that wait on a child. All of them belong to its current round.';

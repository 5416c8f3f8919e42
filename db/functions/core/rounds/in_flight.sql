create or replace function kernel.in_flight(turn kernel.turn)
returns setof kernel.revision
language plpgsql stable set plan_cache_mode = force_generic_plan
as $$
declare
  r kernel.revision;
begin
  for r in
    select (revision).* from kernel.since_call(turn) where (revision).status in ('pending', 'waiting', 'running')
  loop
    -- Asked apart, since setting up this join costs more than all the rest.
    if r.status = 'running' then
      continue when exists (
        select from kernel.open_assignments j
        where j.parent_turn_id = turn.id and r.block_id in (j.call_block_id, j.result_block_id)
      );
    end if;
    return next r;
  end loop;
end $$;

comment on function kernel.in_flight is
  'A turn''s unsettled blocks, in order, but for calls that wait on a child. All of them belong to its current round.';

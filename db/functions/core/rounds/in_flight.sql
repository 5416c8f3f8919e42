create or replace function kernel.in_flight(turn kernel.turn)
returns setof kernel.revision
language plpgsql stable
as $$
begin
  return query
  select (revision).* from kernel.since_call(turn) where (revision).status in ('pending', 'running', 'waiting');
end $$;

comment on function kernel.in_flight is
  'A turn''s unsettled blocks, in order. All of them belong to its current round.';

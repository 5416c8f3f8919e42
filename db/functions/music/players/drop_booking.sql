create or replace function kernel.drop_booking(chair kernel.chair, why text)
returns void
language plpgsql
as $$
declare
  dropped bigint;
begin
  update kernel.booking b
  set answered_at = kernel.now(), outcome = coalesce(b.outcome, 'failed'), problem = coalesce(b.problem, why)
  where b.chair_id = chair.id and b.answered_at is null
  returning b.turn_id into dropped;
  perform kernel.end_turn(t, 'cancelled') from kernel.turn t where t.id = dropped and t.ended_at is null;
end $$;

comment on function kernel.drop_booking is
  'Stop waiting for the reply of a player whose context and track are locked, and stop paying for it.';

create or replace function kernel.lock_turn(target bigint, token bigint)
returns kernel.turn
language plpgsql
as $$
declare
  job kernel.job := kernel.lock_lease(target, token);
begin
  return (select t from kernel.turn t where t.id = job.turn_id);
end $$;

comment on function kernel.lock_turn is
  'Lock a context for the holder of its lease, and return the turn that it plays.';

create or replace function kernel.lock_held_attempt(context uuid, worker uuid)
returns kernel.attempt
language plpgsql
as $$
declare
  target bigint := (select c.id from kernel.context c where c.uid = context);
begin
  perform kernel.require_service(), kernel.require_person('report on an attempt');
  perform from kernel.head h join kernel.attempt a on a.try_id = h.context_id
  where a.context_id = target for no key update of h;
  return (select a from kernel.attempt a where a.context_id = target and a.worker_id = worker);
end $$;

comment on function kernel.lock_held_attempt is
  'Lock an attempt''s try for a worker. Null if the attempt has ended, or another worker has taken it over.';

create or replace function kernel.lock_context(ref text)
returns bigint
language plpgsql
as $$
declare
  target bigint := kernel.find_context(ref);
begin
  perform kernel.actor();
  perform from kernel.head where context_id = target for no key update;
  return target;
end $$;

comment on function kernel.lock_context is 'Resolve a context and take its lock. Every change to a context starts here or at a lease.';

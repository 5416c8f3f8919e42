create or replace function kernel.lost_and_found()
returns bigint
language plpgsql
as $$
begin
  -- Taken after every other context's lock. The advisory lock makes two first losses create it once.
  perform pg_advisory_xact_lock(hashtextextended('kaijutsu.lost+found', 0));
  if not exists (select from kernel.context where label = 'lost+found' and state <> 'archived') then
    perform kj.create_context('lost+found');
  end if;
  return kernel.lock_context('lost+found');
end $$;

comment on function kernel.lost_and_found is 'Lock the context that takes undeliverable drift, creating it if need be.';

create or replace function kernel.lock_for_deletion(doomed bigint[])
returns void
language plpgsql
as $$
begin
  -- An older snapshot would not show a fork that was made meanwhile, and its blocks would be lost.
  if current_setting('transaction_isolation') <> 'read committed' then
    raise 'contexts cannot be deleted in a % transaction', current_setting('transaction_isolation')
      using errcode = 'KJO11', hint = 'begin it with `isolation level read committed`';
  end if;
  perform kernel.lock_contexts(doomed || array(select c.id from kernel.context c where c.parent_id = any (doomed)));
  -- A fork takes no lock on its source's head, but its foreign key shares this one.
  perform from kernel.context c where c.id = any (doomed) order by c.id for update;
  perform kernel.lock_contexts(array(select c.id from kernel.context c where c.parent_id = any (doomed)));
  -- This also makes deletions take turns, so that each sees whom the other has left.
  perform pg_advisory_xact_lock(hashtextextended('kaijutsu.index', 0));
end $$;

comment on function kernel.lock_for_deletion is
  'Lock contexts and their children, and wait for any fork of them that is being made.';

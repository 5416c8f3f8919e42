create or replace function kj.update_index(budget interval default '1 second', with_gists boolean default true)
returns boolean
language plpgsql security definer set search_path = '' set jit = off set client_min_messages = warning
as $$
declare
  deadline timestamptz := kernel.now() + budget;
  behind record;
  due bigint;
begin
  perform kernel.caller();
  if not pg_try_advisory_xact_lock(hashtextextended('kaijutsu.index', 0)) then
    return false;
  end if;
  -- Least first, so that a large import keeps no one else's latest words waiting.
  for behind in select * from kernel.unindexed order by upto - coalesce(after, 0) loop
    if not kernel.index_context(behind.context_id, behind.after, behind.upto, deadline) or kernel.now() > deadline then
      return false;
    end if;
  end loop;
  for due in select context_id from kernel.indexed where gist_is_due and with_gists order by context_id desc loop
    perform kernel.renew_gist(due);
    if kernel.now() > deadline then
      return false;
    end if;
  end loop;
  return true;
end $$;

comment on function kj.update_index is
  'Bring words and gists up to date, for about as long as `budget`. False if there is more to do, or someone else is '
  'at it. A worker calls this every few seconds, and `kj search` before it searches.';

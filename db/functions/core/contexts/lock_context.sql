create or replace function kernel.lock_context(ref text, even_archived boolean default false)
returns bigint
language plpgsql
as $$
declare
  target bigint := kernel.find_context(ref);
begin
  perform kernel.actor();
  perform from kernel.head where context_id = target for no key update;
  if (select state from kernel.context where id = target) <> 'archived' then
    return target;
  end if;
  perform kernel.refuse_deleted(target);
  if not even_archived then
    raise '% is archived', (select to_json(label) from kernel.context where id = target)
      using errcode = 'KJ309', hint = 'revive it with `kj context promote`, or fork it';
  end if;
  return target;
end $$;

comment on function kernel.lock_context is
  'Resolve a context and take its lock. Every change to a context starts here or at a lease.';

create or replace function kj.demote(context text)
returns kj.contexts
language plpgsql security definer set search_path = ''
as $$
declare
  target bigint := kernel.lock_context(context);
begin
  if (kernel.describe_context(target)).placement = 'active' then
    perform kernel.bring_to_recent(target);
  else
    update kernel.context c set dismissed_at = kernel.now() where c.id = target;
  end if;
  return kernel.record_change(target, 'demoted');
end $$;

comment on function kj.demote is
  'One step out: from ACTIVE to RECENT, then beyond the horizon until it next gains a block.';

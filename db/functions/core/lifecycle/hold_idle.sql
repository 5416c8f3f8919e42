create or replace function kj.hold_idle(context text)
returns kj.contexts
language plpgsql security definer set search_path = ''
as $$
declare
  target bigint := kernel.lock_context(context, even_archived => true);
begin
  perform kernel.require_idle(target);
  return kernel.describe_context(target);
end $$;

comment on function kj.hold_idle is
  'Refuse a context that has a turn under way, and let none start until this transaction ends. Call it before '
  'changing the context''s folder from outside.';

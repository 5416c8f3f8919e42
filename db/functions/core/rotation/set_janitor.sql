create or replace function kj.set_janitor(context text, janitor boolean)
returns kj.contexts
language plpgsql security definer set search_path = ''
as $$
declare
  target bigint := kernel.lock_context(context);
begin
  update kernel.context c set janitor = set_janitor.janitor where c.id = target;
  return kernel.record_change(target, 'changed', jsonb_build_object('janitor', janitor));
end $$;

comment on function kj.set_janitor is
  'Choose whether a rotation is offered when this context is large and its cache is about to go cold.';

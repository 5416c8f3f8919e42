create or replace function kj.hydrate(context text)
returns kj.contexts
language plpgsql security definer set search_path = ''
as $$
declare
  target bigint := kernel.lock_context(context);
begin
  perform kernel.close_conversation(target);
  return kernel.record_change(target, 'hydrated');
end $$;

comment on function kj.hydrate is
  'Rebuild what the model is sent at its next call, so that edits, moves and exclusions land.';

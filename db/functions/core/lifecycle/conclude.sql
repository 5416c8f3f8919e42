create or replace function kj.conclude(context text)
returns kj.contexts
language plpgsql security definer set search_path = ''
as $$
declare
  target bigint := kernel.lock_context(context);
begin
  perform kernel.require_idle(target);
  update kernel.context c set state = 'concluded', seat = null where c.id = target;
  return kernel.record_change(target, 'concluded');
end $$;

comment on function kj.conclude is
  'Mark a context''s work as finished and move it beyond the horizon. A prompt reopens it.';

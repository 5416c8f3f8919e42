create or replace function kj.set_trigger(schedule text, is_on boolean default true)
returns text
language plpgsql security definer set search_path = ''
as $$
declare
  secret text := case when is_on then kernel.new_secret('kj') end;
  s kernel.schedule;
begin
  perform kernel.require_operator('manage a trigger''s token');
  s := kernel.lock_schedule(schedule);
  update kernel.schedule k set digest = sha256(convert_to(secret, 'utf8')) where k.context_id = s.context_id;
  return secret;
end $$;

comment on function kj.set_trigger is
  'Revoke a schedule''s token and, if `is_on`, return a new one. It starts that schedule over HTTP and does nothing else.';

create or replace function kj_worker.pull_trigger(schedule text, token text, body text, delivery text)
returns kj.schedule_runs
language plpgsql security definer set search_path = ''
set lock_timeout = '5s'
as $$
declare
  s kernel.schedule;
begin
  perform kernel.require_service();
  select * into s from kernel.schedule k
  where k.name = schedule and k.digest = sha256(convert_to(token, 'utf8')) for no key update;
  if not found then
    raise 'that token does not start that schedule'
      using errcode = 'KJW39', hint = 'send the token from `kj schedule trigger NAME` as a Bearer';
  end if;
  return kernel.start_on_demand(s, 'trigger', body, delivery);
end $$;

comment on function kj_worker.pull_trigger is 'Start a run for whoever holds a schedule''s token.';

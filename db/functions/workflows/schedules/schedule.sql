create or replace function kj.schedule(name text)
returns kj.schedules
language plpgsql stable security definer set search_path = ''
as $$
begin
  perform kernel.find_schedule(name);
  return (select v from kj.schedules v where v.name = schedule.name);
end $$;

comment on function kj.schedule is 'One schedule.';

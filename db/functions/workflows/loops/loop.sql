create or replace function kj.loop(context text)
returns kj.loops
language plpgsql stable security definer set search_path = ''
as $$
declare
  wanted uuid := (select c.uid from kernel.context c where c.id = (select kernel.find_context(context)));
  described kj.loops := (select v from kj.loops v where v.id = wanted);
begin
  if described.id is null then
    raise '% is not a loop', to_json(context) using errcode = 'KJW01', hint = 'see `kj loop list`';
  end if;
  return described;
end $$;

comment on function kj.loop is 'One loop, by any name of its context.';

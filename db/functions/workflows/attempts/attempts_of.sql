create or replace function kj.attempts_of(context text)
returns setof kj.attempts
language plpgsql stable security definer set search_path = '' set jit = off
as $$
declare
  wanted uuid := (select c.uid from kernel.context c where c.id = (select kernel.find_try(kernel.find_context(context))));
begin
  return query select * from kj.attempts a where a.try_id = wanted order by a.rank;
end $$;

comment on function kj.attempts_of is 'The attempts of one try, best first. `context` names the try or any of them.';

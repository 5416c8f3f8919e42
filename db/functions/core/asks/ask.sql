create or replace function kj.ask(ask text)
returns kj.asks
language plpgsql stable security definer set search_path = ''
as $$
declare
  digits text := replace(ask, '-', '');
  matches uuid[] := '{}';
begin
  if digits ~* '^[0-9a-f]{4,32}$' then
    matches := array(
      select id from kernel.ask where id between rpad(digits, 32, '0')::uuid and rpad(digits, 32, 'f')::uuid limit 10
    );
  end if;
  if cardinality(matches) = 0 then
    raise 'no ask matches %', coalesce(to_json(ask)::text, 'null')
      using errcode = 'KJ601', hint = 'use at least four characters from the start of an id in `kj ledger list`';
  elsif cardinality(matches) > 1 then
    raise '% matches several asks: %', to_json(ask), array_to_string(matches, ', ')
      using errcode = 'KJ602', hint = 'type more of the id';
  end if;
  return (select v from kj.asks v where v.id = matches[1]);
end $$;

comment on function kj.ask is 'The ask whose id starts with this.';

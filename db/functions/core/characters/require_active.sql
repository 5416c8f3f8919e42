create or replace function kernel.require_active(who integer)
returns integer
language plpgsql stable
as $$
declare
  retired text := (select name from kernel.character where id = who and retired_at is not null);
begin
  if retired is not null then
    raise '% is retired', retired using errcode = 'KJ105', hint = 'use another character from `kj character list`';
  end if;
  return who;
end $$;

comment on function kernel.require_active is 'Return a character that has not retired.';

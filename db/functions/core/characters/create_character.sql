create or replace function kj.create_character(name text, kind text default 'human')
returns kj.characters
language plpgsql security definer set search_path = ''
as $$
declare
  made uuid;
begin
  perform kernel.actor();
  if kind is null or kind not in ('human', 'model') then
    raise '% is not a kind of character', to_json(kind) using errcode = 'KJ107', hint = 'use human or model';
  end if;
  insert into kernel.character (name, kind, created_at) values (kernel.require_name('name', name), kind, kernel.now())
  on conflict do nothing returning uid into made;
  if not found then
    perform kernel.refuse_name(name);
  end if;
  return (select v from kj.characters v where v.id = made);
end $$;

comment on function kj.create_character is
  'Make a character. It can do nothing until it has a credential or performs in a context.';

create or replace function kj.rename_character(name text, new_name text)
returns kj.characters
language plpgsql security definer set search_path = ''
as $$
declare
  renamed uuid;
begin
  perform kernel.actor();
  update kernel.character c set name = kernel.require_name('name', new_name)
  where c.id = kernel.find_character(rename_character.name)
  returning c.uid into renamed;
  return (select v from kj.characters v where v.id = renamed);
exception when unique_violation then
  raise 'there is already a character %', to_json(new_name) using errcode = 'KJ104', hint = 'choose another name';
end $$;

comment on function kj.rename_character is 'Rename a character. Its id, logins and authorship stay.';

create or replace function kj.rename_character(name text, new_name text)
returns kj.characters
language plpgsql security definer set search_path = ''
as $$
declare
  renamed uuid;
begin
  perform kernel.require_self_or_default_reviewer(kernel.find_character(name), 'rename a character');
  update kernel.character c set name = kernel.require_name('name', new_name)
  where c.id = kernel.find_character(rename_character.name)
  returning c.uid into renamed;
  return (select v from kj.characters v where v.id = renamed);
exception when unique_violation then
  perform kernel.refuse_name(new_name);
  return null;
end $$;

comment on function kj.rename_character is 'Rename a character. Its id, logins and authorship stay.';

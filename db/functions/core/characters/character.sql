create or replace function kj.character(name text)
returns kj.characters
language sql stable security definer set search_path = ''
as $$
  select v.* from kj.characters v join kernel.character c on c.uid = v.id where c.id = kernel.find_character($1)
$$;

comment on function kj.character is 'The character with this name or id.';

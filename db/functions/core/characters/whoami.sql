create or replace function kj.whoami()
returns kj.characters
language sql stable security definer set search_path = ''
as $$
  select v.* from kj.characters v join kernel.character c on c.uid = v.id where c.id = kernel.actor()
$$;

comment on function kj.whoami is 'The character that this connection acts as.';

create or replace function kj.add_key(name text, note text default null, lease interval default null)
returns kj.new_key
language plpgsql security definer set search_path = ''
as $$
declare
  owner integer := kernel.require_active(kernel.find_character(name));
  secret text := kernel.new_secret('kj');
  added integer;
begin
  perform kernel.require_keyholder(owner);
  insert into kernel.token (character_id, digest, note, created_at, lease, expires_at)
  values (owner, sha256(convert_to(secret, 'utf8')), note, kernel.now(), lease, kernel.now() + lease)
  returning id into added;
  return (added, kernel.name_of(owner) collate "default", secret);
end $$;

comment on function kj.add_key is
  'Mint a token for an existing character. Only its hash is kept. With a lease, it expires unless it is renewed.';

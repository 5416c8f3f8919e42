create or replace function kj.bind_role(role text, name text)
returns kj.credentials
language plpgsql security definer set search_path = ''
as $$
declare
  owner integer := kernel.require_active(kernel.find_character(name));
begin
  perform kernel.require_keyholder(null);
  if not exists (select from pg_roles where rolname::text = role) then
    raise 'there is no Postgres role %', to_json(role)
      using errcode = 'KJ110', hint = 'make it first: create role NAME login';
  end if;
  insert into kernel.login values (role, owner, false)
  on conflict (role_name) do update set character_id = owner, is_node = false;
  perform kernel.admit(role::name);
  return (select v from kj.credentials v where v.kind = 'role' and v.id = role);
end $$;

comment on function kj.bind_role is 'Let a Postgres role use schema kj as an existing character.';

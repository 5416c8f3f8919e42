create or replace function kj.admit_node(role text, name text)
returns kj.credentials
language plpgsql security definer set search_path = ''
as $$
begin
  if exists (select from kernel.login l where l.role_name::text = role and l.is_service) then
    raise '% is the kernel''s own role', to_json(role)
      using errcode = 'KJN01', hint = 'make another for the node: create role NAME login password ''...''';
  end if;
  perform kj.bind_role(role, name);
  update kernel.login l set is_node = true where l.role_name::text = role;
  perform kernel.grant_node(role::name);
  return (select v from kj.credentials v where v.kind = 'role' and v.id = role);
end $$;

comment on function kj.admit_node is 'Let a Postgres role run audio nodes as a character, and do nothing else.';

create or replace function kernel.require_powerless(role name)
returns void
language plpgsql stable
as $$
declare
  flaw text := coalesce((
    select case
      when not r.rolcanlogin then 'cannot log in'
      when r.rolsuper or r.rolcreaterole or r.rolcreatedb or r.rolreplication or r.rolbypassrls
        then 'has special attributes'
      when exists (select from kernel.login l where l.role_name = r.rolname) then 'is bound to a character'
      when exists (select from pg_auth_members m where m.member = r.oid) then 'is a member of another role'
      when has_schema_privilege(r.oid, 'kernel', 'usage') or has_schema_privilege(r.oid, 'kj_worker', 'usage')
        then 'can use a private schema'
      else '' end
    from pg_roles r where r.rolname = role
  ), 'does not exist');
begin
  if flaw <> '' then
    raise 'the Postgres role % cannot be the reader login: it %', to_json(role), flaw using errcode = 'KJX02',
      hint = 'make a plain one with `create role NAME login password ''...''`, then run `kj db reader NAME`';
  end if;
end $$;

comment on function kernel.require_powerless is 'Refuse a role that could do more than the reader is granted.';

create or replace function kernel.appoint_reader(role name, secret text)
returns void
language plpgsql
as $$
begin
  perform kernel.require_powerless(role);
  perform kernel.dismiss(r.rolname) from kernel.reader old join pg_roles r on r.rolname = old.role_name
  where not exists (select from kernel.login l where l.role_name = r.rolname);
  insert into kernel.reader values (true, role, secret)
  on conflict (only_row) do update set role_name = role, password = secret;
  if not has_database_privilege(role, current_database(), 'connect') then
    execute format('grant connect on database %I to %I', current_database(), role);
  end if;
  perform kernel.admit_reader(role);
end $$;

comment on function kernel.appoint_reader is 'Make a role the reader login, in place of any other.';

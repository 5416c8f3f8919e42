create or replace function kernel.create_reader()
returns void
language plpgsql
as $$
declare
  us pg_roles := (select r from pg_roles r where r.rolname = current_user);
  role text := left(regexp_replace(lower(current_database()), '[^a-z0-9]|^(?=pg_|[0-9])', '_', 'g'), 40) || '_reader';
  secret text := kernel.new_secret('kjr');
begin
  -- Roles belong to the whole cluster, and one that is there already may be anyone's.
  if exists (select from pg_roles where rolname = role) then
    role := role || '_' || left(gen_random_uuid()::text, 8);
  end if;
  if not (us.rolsuper or us.rolcreaterole) then
    raise 'there is no reader login, and the Postgres role "%" may not create one', current_user
      using errcode = 'KJX01', hint = format(
        'have an administrator run `create role %1$s login password ''...''`, then run `kj db reader %1$s --password`',
        role
      );
  end if;
  execute format('create role %I login connection limit 16 password %L', role, secret);
  if us.rolsuper then
    execute format('alter role %I set temp_file_limit = ''1GB''', role);
  end if;
  perform kernel.appoint_reader(role::name, secret);
end $$;

comment on function kernel.create_reader is 'Make a reader login with a random password, where this role may.';

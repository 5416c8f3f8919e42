create or replace function kj_worker.reader(out role text, out password text, out database text)
language plpgsql security definer set search_path = ''
as $$
begin
  perform kernel.require_service(), kernel.actor();
  -- A restore to another cluster brings the row and not the role.
  if not exists (select from kernel.reader join pg_roles on rolname = role_name) then
    lock kernel.reader in exclusive mode;
    perform kernel.create_reader() where not exists (select from kernel.reader join pg_roles on rolname = role_name);
  end if;
  select r.role_name, r.password, current_database() into strict role, password, database from kernel.reader r;
  perform kernel.require_powerless(role::name);
end $$;

comment on function kj_worker.reader is 'How to log in as the reader, which is made when it is first needed.';

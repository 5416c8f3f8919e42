create or replace function kj.set_reader(role text, password text default null)
returns void
language plpgsql security definer set search_path = ''
as $$
begin
  perform kernel.require_keyholder(null);
  perform kernel.appoint_reader(role::name, password);
end $$;

comment on function kj.set_reader is
  'Have `kj sql` log in as a role that an administrator made for it. No view shows the password.';

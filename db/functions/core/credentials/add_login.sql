create or replace function kj.add_login(name text default null)
returns kj.login_code
language plpgsql security definer set search_path = ''
as $$
declare
  owner integer := case when name is null then kernel.actor()
    else kernel.require_active(kernel.find_character(name)) end;
  secret text := kernel.new_secret('kjl');
  until timestamptz := kernel.now() + interval '10 minutes';
begin
  perform kernel.require_keyholder(owner);
  delete from kernel.login_code where digest in (
    select digest from kernel.login_code where expires_at <= kernel.now() for update skip locked
  );
  insert into kernel.login_code values (sha256(convert_to(secret, 'utf8')), owner, until);
  return (kernel.name_of(owner) collate "default", secret, until);
end $$;

comment on function kj.add_login is 'Mint the code of a login link, which works once within ten minutes.';

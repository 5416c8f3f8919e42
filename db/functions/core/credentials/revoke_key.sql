create or replace function kj.revoke_key(id text)
returns kj.credentials
language plpgsql security definer set search_path = ''
as $$
declare
  held kj.credentials := (
    select v from kj.credentials v where v.id = revoke_key.id and v.revoked_at is null order by v.kind desc limit 1
  );
begin
  if held.id is null or exists (select from kernel.login l where l.role_name::text = held.id and l.is_service) then
    raise '% is not a credential that can be revoked', to_json(id)
      using errcode = 'KJ111',
        hint = 'use an id from `kj key list`; the service login can only be bound to someone else';
  end if;
  perform kernel.require_keyholder(kernel.find_character(held.character));
  held.revoked_at := kernel.now();
  if held.kind = 'token' then
    update kernel.token t set revoked_at = held.revoked_at where t.id::text = held.id;
  else
    delete from kernel.login l where l.role_name::text = held.id;
    perform kernel.dismiss(rolname) from pg_roles where rolname::text = held.id;
  end if;
  return held;
end $$;

comment on function kj.revoke_key is 'End a token, or unbind a role, from its next statement on.';

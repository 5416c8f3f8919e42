create or replace function kj.renew_key(id text)
returns kj.credentials
language plpgsql security definer set search_path = ''
as $$
declare
  owner integer;
begin
  -- A lease that has run out is renewed too, since its holder's machine may have been asleep.
  update kernel.token t set expires_at = kernel.now() + t.lease
  where t.id::text = renew_key.id and t.lease is not null and t.revoked_at is null
  returning t.character_id into owner;
  if not found then
    raise '% is not a token that can be renewed', to_json(id)
      using errcode = 'KJ119', hint = 'it is revoked or has no lease; get one with `kj key add --as NAME --lease 60`';
  end if;
  perform kernel.require_keyholder(owner);
  return (select v from kj.credentials v where v.kind = 'token' and v.id = renew_key.id);
end $$;

comment on function kj.renew_key is 'Start a token''s lease afresh.';

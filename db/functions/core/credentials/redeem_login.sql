create or replace function kj_worker.redeem_login(code text, note text, out token text, out seconds integer)
language plpgsql security definer set search_path = ''
as $$
declare
  life constant interval := '30 days';
  owner integer;
begin
  perform kernel.require_service();
  -- Of two who race for one code, the second waits for the row and finds it gone.
  delete from kernel.login_code c where c.digest = sha256(convert_to(code, 'utf8')) and c.expires_at > kernel.now()
  returning c.character_id into owner;
  if not found then
    raise 'that login link is unknown, used or expired' using errcode = 'KJA01', hint = 'get another with `kj login`';
  end if;
  token := kernel.new_secret('kj');
  seconds := extract(epoch from life);
  insert into kernel.token (character_id, digest, note, created_at, expires_at)
  values (kernel.require_active(owner), sha256(convert_to(token, 'utf8')), note, kernel.now(), kernel.now() + life);
end $$;

comment on function kj_worker.redeem_login is 'Trade a login code, once, for a session''s token and how long it lasts.';

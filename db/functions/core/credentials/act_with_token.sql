create or replace function kj_worker.act_with_token(token text)
returns void
language plpgsql security definer set search_path = ''
as $$
declare
  owner integer := (select t.character_id from kernel.live_token t where t.digest = sha256(convert_to($1, 'utf8')));
begin
  perform kernel.require_service();
  if owner is null then
    raise 'that token is unknown or revoked, or has expired'
      using errcode = 'KJ112', hint = 'get another with `kj key add --as NAME`, or for a browser, `kj login`';
  end if;
  perform set_config('kj.actor', owner::text, true);
end $$;

comment on function kj_worker.act_with_token is 'Act as a token''s character until this transaction ends.';

create or replace function kj_worker.claim_request(key text, fingerprint bytea)
returns bytea
language plpgsql security definer set search_path = ''
as $$
declare
  me integer := kernel.actor();
  earlier kernel.keyed_request;
begin
  delete from kernel.keyed_request r where (r.character_id, r.key) in (
    select old.character_id, old.key from kernel.keyed_request old
    where old.created_at < (select kernel.now() - interval '1 day') limit 100 for update skip locked
  );
  insert into kernel.keyed_request values (me, claim_request.key, claim_request.fingerprint, kernel.now())
  on conflict do nothing;
  if found then
    return null;
  end if;

  select * into earlier from kernel.keyed_request r where r.character_id = me and r.key = claim_request.key;
  if earlier.fingerprint <> claim_request.fingerprint then
    raise 'that Idempotency-Key was used for another request' using errcode = 'KJA02', hint = 'make a new key for each';
  elsif earlier.reply is null then
    raise 'the request with that Idempotency-Key is still running, or its server died under it'
      using errcode = 'KJA03', hint = 'ask again soon; if this lasts, see whether it took effect before using a new key';
  end if;
  return earlier.reply;
end $$;

comment on function kj_worker.claim_request is
  'Null if the caller''s key is new, and the write may now run. Otherwise the reply that its first use got.';

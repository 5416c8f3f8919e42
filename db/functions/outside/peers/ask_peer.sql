create or replace function kj_worker.ask_peer(offer text, body text, patience interval)
returns bigint
language plpgsql security definer set search_path = ''
as $$
declare
  peer uuid := (select r.id from kernel.offer o join kj.roster r on r.id = o.attachment_id where o.name = offer);
  asked bigint;
begin
  perform kernel.require_service();
  if peer is null then
    raise 'no connected client offers %', to_json(offer)
      using errcode = 'KJS10', hint = 'see `kj peer list`, or say what you need so that a person can connect it';
  end if;
  insert into kernel.peer_request (attachment_id, offer, expires_at, body)
  values (peer, offer, kernel.waking_time() + patience, body) returning id into asked;
  perform pg_notify('kj_peer', peer::text);
  return asked;
end $$;

comment on function kj_worker.ask_peer is 'Send a request to the process that now holds an offer, and to no later one.';

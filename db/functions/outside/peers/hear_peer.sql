create or replace function kj_worker.hear_peer(request bigint, give_up boolean default false)
returns jsonb
language plpgsql security definer set search_path = ''
as $$
declare
  moment timestamptz := kernel.waking_time();
  ended kernel.peer_request;
begin
  perform kernel.require_service();
  delete from kernel.peer_request q
  where q.id = request and (give_up or q.reply is not null or q.expires_at <= moment or not exists (
    select from kernel.offer o
    join kernel.attachment a on a.id = o.attachment_id and a.alive_until > moment
    join kernel.character who on who.id = a.character_id and who.retired_at is null
    where o.name = q.offer and o.attachment_id = q.attachment_id
  ))
  returning * into ended;
  if not found and exists (select from kernel.peer_request q where q.id = request) then
    return null;
  end if;
  perform pg_notify('kj_peer', ended.attachment_id::text);
  return jsonb_build_object('reply', ended.reply, 'is_late', coalesce(ended.expires_at <= moment, true));
end $$;

comment on function kj_worker.hear_peer is
  'Null while a request is open. Otherwise it ends, with its reply or, if its peer has left or is late, with none.';

create or replace function kj.peer_requests(attachment uuid, in_hand bigint[] default '{}')
returns table (id bigint, offer text, body text)
language plpgsql stable security definer set search_path = ''
as $$
begin
  if not exists (select from kernel.offer o where o.attachment_id = attachment and o.character_id = kernel.actor()) then
    raise 'you lend nothing through that attachment, or were away so long that it lapsed'
      using errcode = 'KJS09', hint = 'offer it again';
  end if;
  return query
  select r.id, r.offer collate "default", case when r.id <> all (in_hand) then r.body end
  from kernel.peer_request r
  where r.attachment_id = attachment and r.reply is null and r.expires_at > (select kernel.waking_time())
  order by r.id;
end $$;

comment on function kj.peer_requests is
  'What a peer has yet to answer, without the bodies of those in hand. One that is missing is no longer wanted.';

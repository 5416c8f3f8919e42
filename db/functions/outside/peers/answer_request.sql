create or replace function kj.answer_request(id bigint, reply text)
returns void
language sql security definer set search_path = ''
as $$
  update kernel.peer_request r set reply = $2 from kernel.offer o
  where r.id = $1 and r.reply is null and o.name = r.offer and o.attachment_id = r.attachment_id
    and o.character_id = kernel.actor()
$$;

comment on function kj.answer_request is 'As a peer, answer a request that was sent to you, if it is still wanted.';

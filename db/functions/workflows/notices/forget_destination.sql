create or replace function kj.forget_destination(name text)
returns setof kj.listeners
language plpgsql security definer set search_path = ''
as $$
begin
  perform kernel.require_operator('choose where notices go');
  if name = 'webhook' then
    delete from kernel.notice_post p where p.listener_id = kernel.actor() and p.service is null;
    update kernel.listener l set webhook = null where l.character_id = kernel.actor() and l.webhook is not null;
  else
    delete from kernel.notice_service s where (s.listener_id, s.name) = (kernel.actor(), forget_destination.name);
  end if;
  if not found then
    -- What was given is not repeated, since it may be the service's URL.
    raise 'your notices go to no place of that name' using errcode = 'KJW17', hint = '`kj notify status` has the names';
  end if;
  return query select * from kj.listeners v where v.character = kernel.name_of(kernel.actor());
end $$;

comment on function kj.forget_destination is 'Stop posting your notices to one service, or to your `webhook`.';

create or replace function kj_worker.forget_peers()
returns void
language sql security definer set search_path = ''
as $$
  select kernel.require_service();
  delete from kernel.peer_request where expires_at < (select kernel.waking_time()) - interval '1 minute';
  update kernel.offer o set missed_at = case when o.missed_at is null then kernel.now() end
  where (o.missed_at is null) <> exists (select from kj.roster r where r.id = o.attachment_id);
  -- Its tools stay for a while, so that a client's restart is no boundary for any conversation.
  with gone as (delete from kernel.offer where missed_at < kernel.now() - interval '1 hour' returning name)
  delete from kernel.server s using gone where s.name = gone.name and s.transport = 'peer';
$$;

comment on function kj_worker.forget_peers is 'Drop what was lent by clients that died an hour ago, and stale requests.';

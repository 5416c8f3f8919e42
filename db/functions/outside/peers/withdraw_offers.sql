create or replace function kj.withdraw_offers(attachment uuid)
returns void
language sql security definer set search_path = ''
as $$
  with gone as (
    delete from kernel.offer o where o.attachment_id = attachment and o.character_id = kernel.caller() returning o.name
  )
  delete from kernel.server s using gone where s.name = gone.name and s.transport = 'peer'
$$;

comment on function kj.withdraw_offers is 'Take back all that the caller lends through an attachment.';

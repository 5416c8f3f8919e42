create or replace function kj.set_listening(listens boolean default true, webhook text default null)
returns setof kj.listeners
language plpgsql security definer set search_path = ''
as $$
begin
  perform kernel.require_operator('choose where notices go');
  if webhook !~ '^https?://[^/?#\s]+\S*$' or length(webhook) > 2000 then
    raise 'that is not a webhook''s address' using errcode = 'KJW14', hint = 'give a URL that starts with https://';
  elsif listens then
    insert into kernel.listener values (kernel.actor(), webhook, kernel.now())
    on conflict (character_id) do update set webhook = coalesce(excluded.webhook, listener.webhook);
  else
    delete from kernel.listener l where l.character_id = kernel.actor();
  end if;
  return query select * from kj.listeners v where v.character = kernel.name_of(kernel.actor());
end $$;

comment on function kj.set_listening is
  'Opt in to being called when an ask awaits you or a loop of yours ends. Opting out also forgets your webhook.';

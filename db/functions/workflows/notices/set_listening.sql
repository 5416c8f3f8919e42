create or replace function kj.set_listening(
  listens boolean default true, webhook text default null, service text default null, service_name text default null,
  console text default null, shows_commands boolean default null
)
returns setof kj.listeners
language plpgsql security definer set search_path = ''
as $$
begin
  perform kernel.require_operator('choose where notices go');
  if webhook !~ '^https?://[^/?#\s]+\S*$' or length(webhook) > 2000 then
    raise 'that is not a webhook''s address' using errcode = 'KJW14', hint = 'give a URL that starts with https://';
  -- With no path and no user, a login link or a password cannot be given by mistake and sent with every notice.
  elsif console !~ '^(https?://([A-Za-z0-9_.-]{1,253}|\[[0-9A-Fa-f:]+\])(:[0-9]{1,5})?/?)?$' then
    raise 'that is not the console''s address'
      using errcode = 'KJW15', hint = 'write it like https://kj.example.com, with no path';
  elsif listens then
    insert into kernel.listener as l (character_id, webhook, since, console, shows_commands)
    values (kernel.actor(), webhook, kernel.now(), nullif(rtrim(console, '/'), ''), coalesce(shows_commands, false))
    on conflict (character_id) do update set
      webhook = coalesce(excluded.webhook, l.webhook),
      console = case when set_listening.console is null then l.console else excluded.console end,
      shows_commands = coalesce(set_listening.shows_commands, l.shows_commands);
    perform kernel.add_notice_service(kernel.actor(), service, service_name) where service is not null;
  else
    delete from kernel.listener l where l.character_id = kernel.actor();
  end if;
  return query select * from kj.listeners v where v.character = kernel.name_of(kernel.actor());
end $$;

comment on function kj.set_listening is
  'Opt in to being called when an ask awaits you or a loop of yours ends. `service` adds an Apprise URL, and what is '
  'null stays as it was. Opting out also forgets your webhook and services.';

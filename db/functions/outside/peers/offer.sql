create or replace function kj.offer(
  attachment uuid, name text, tools jsonb default '[]', writable boolean default false, private boolean default false
)
returns kj.peers
language plpgsql security definer set search_path = ''
as $$
declare
  lender integer := kernel.actor();
begin
  if name is null or name !~ '^[a-z0-9]+(-[a-z0-9]+)*(/[^./\\[:cntrl:]][^/\\[:cntrl:]]{0,99})?$'
    or length(split_part(name, '/', 1)) > 32 then
    raise '% cannot name an offer', to_json(name) using errcode = 'KJS06', hint = 'name a client in up to 32 small '
      'letters, digits and dashes, and a folder in up to 100 characters, with no slash or leading dot';
  elsif not exists (select from kernel.attachment a where a.id = attachment and a.character_id = lender) then
    raise 'that attachment is not yours' using errcode = 'KJS07', hint = 'get on the roster first, with kj.attach';
  end if;

  insert into kernel.offer as o values (name, attachment, lender, writable, kernel.now())
  on conflict on constraint offer_pkey do update
  set attachment_id = attachment, character_id = lender, is_writable = writable, offered_at = excluded.offered_at,
    missed_at = null
  where o.attachment_id = attachment or not exists (select from kj.roster r where r.id = o.attachment_id);
  if found and name not like '%/%' then
    insert into kernel.server as s (name, transport, digest, state, changed_at, is_private)
    values (name, 'peer', '', 'ready', kernel.now(), private)
    on conflict on constraint server_pkey do update
    set state = 'ready', error = null, changed_at = excluded.changed_at, is_private = private
    where s.transport = 'peer';
  end if;
  if not found then
    raise 'the name % is in use', to_json(name) using errcode = 'KJS08',
      hint = 'choose another, or see `kj peer list` and `kj server list`; a client that died lets go within 30 seconds';
  end if;
  perform kernel.store_tools(name, tools) where name not like '%/%';
  return (select v from kj.peers v where v.name = offer.name);
end $$;

comment on function kj.offer is
  'Lend tools as CLIENT, or a folder as CLIENT/NAME, for as long as an attachment lasts. It displaces nobody. '
  'Private tools are only in the loadouts that name them or their client.';

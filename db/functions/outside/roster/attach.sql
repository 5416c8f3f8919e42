create or replace function kj.attach(id uuid, seat text, context text default null)
returns kj.roster
language plpgsql security definer set search_path = ''
as $$
declare
  target bigint := case when context is not null then kernel.find_context(context) end;
  known kj.roster := (select v from kj.roster v where v.id = attach.id);
  present kj.roster;
begin
  insert into kernel.attachment as a
  values (
    attach.id, kernel.actor(), target, kernel.require_name('seat''s name', attach.seat), kernel.now(),
    kernel.now() + interval '30 seconds'
  )
  on conflict on constraint attachment_pkey do update
  set context_id = excluded.context_id, seat = excluded.seat, alive_until = excluded.alive_until
  where a.character_id = excluded.character_id;
  if not found then
    raise 'that attachment is another character''s' using errcode = 'KJA04', hint = 'make up a new id';
  end if;

  present := (select v from kj.roster v where v.id = attach.id);
  -- A mere renewal is no news.
  if present is distinct from known then
    delete from kernel.attachment a where a.id in (
      select old.id from kernel.attachment old where old.alive_until <= (select kernel.waking_time())
      for update skip locked
    );
    perform pg_notify('kj_roster', '');
  end if;
  return present;
end $$;

comment on function kj.attach is
  'Put the caller on the roster for 30 seconds, under an id of its own making. Call it again to stay, or to move.';

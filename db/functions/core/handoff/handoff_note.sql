create or replace function kj.handoff_note(content text, for_character text default null)
returns bigint
language plpgsql security definer set search_path = ''
as $$
declare
  reader kernel.character;
  log kernel.context;
begin
  if content !~ '\S' then
    raise 'the note is empty' using errcode = 'KJ113', hint = 'say what the next context should know';
  end if;
  -- The lock makes two first notes share one log.
  select * into reader from kernel.character
  where id = kernel.require_active(
    case when for_character is null then kernel.actor() else kernel.find_character(for_character) end
  )
  for no key update;
  select * into log from kernel.context where id = reader.log_id and state <> 'archived';
  if not found then
    select name, performer_id, 'handoff-' || left(reader.name, 80) into log.type, log.performer_id, log.label
    from kernel.find_type('handoff');
    if exists (select from kernel.context where label = log.label and state <> 'archived') then
      log.label := log.label || '-' || left(gen_random_uuid()::text, 8);
    end if;
    log := kernel.insert_context(log);
    update kernel.context set setup_version = 0 where id = log.id;
    update kernel.character set log_id = log.id where id = reader.id;
  end if;
  return kj.say(log.uid::text, content);
end $$;

comment on function kj.handoff_note is 'Write to a character''s handoff log, or to your own, under your name.';

create or replace function kj.send_draft(
  context text, drive boolean default true, attachments text[] default null, expected_version bigint default null
)
returns kj.sent_draft
language plpgsql security definer set search_path = ''
as $$
declare
  held kernel.draft := kernel.lock_draft(kernel.lock_context(context), expected_version);
  sent kj.sent_draft;
begin
  if held.content !~ '\S' then
    raise 'the draft is empty' using errcode = 'KJA06', hint = 'write one with `kj draft save`; it may have been sent';
  elsif drive then
    sent.turn_id := kj.drive(context, held.content, attachments);
  else
    perform kj.create_block(context, '', content_hash => hash) from unnest(attachments) hash;
    sent.block_id := kj.say(context, held.content);
  end if;
  sent.draft := kj.save_draft(context, '');
  return sent;
end $$;

comment on function kj.send_draft is
  'Prompt with the caller''s draft, or only say it, and empty it. If that is refused, the draft stays.';

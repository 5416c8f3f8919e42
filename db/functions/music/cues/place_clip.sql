create or replace function kj.place_clip(
  track text, content_hash text, beat double precision default null, "offset" double precision default 0,
  length double precision default null, gain double precision default 1
)
returns kj.cue
language plpgsql security definer set search_path = ''
as $$
declare
  score text := (kj.track(track)).score_id;
  stored kernel.object := kernel.find_object(content_hash);
  placed jsonb := kernel.clip_placing("offset", length, gain);
  t kernel.track;
begin
  if stored.content_type not like 'audio/%' then
    raise 'a clip is audio, and this is %', stored.content_type
      using errcode = 'KJM13', hint = 'store a WAV file as audio/wav, or let `kj play FILE --track TRACK` do it';
  end if;
  perform kernel.lock_context(score);
  t := kernel.lock_track(track);
  beat := kernel.require_ahead(t, coalesce(beat, kj.next_bar(track)));
  -- The block also keeps the sample from being collected.
  insert into kernel.clip values (
    kj.create_block(score, format('A clip at beat %s', beat), content_hash => stored.hash), t.id, beat, stored.hash,
    stored.content_type, placed
  );
  return kernel.describe_cue(kernel.emit_cue(t, stored.content_type, placed, stored.hash, beat => beat));
end $$;

comment on function kj.place_clip is
  'Put a stored sample in a track''s score, at a beat or the next bar. Its cue goes out at once, so nodes fetch it '
  'ahead. Offset and length are in seconds, and gain is a factor.';

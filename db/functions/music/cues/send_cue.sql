create or replace function kj.send_cue(
  mime text, payload jsonb default null, content_hash text default null, track text default null,
  beat double precision default null, player text default null
)
returns kj.cue
language plpgsql security definer set search_path = ''
as $$
declare
  t kernel.track;
  beats double precision := 0;
begin
  perform kernel.actor();
  mime := kernel.require_content_type(mime);
  if num_nonnulls(payload, content_hash) = 0 or octet_length(payload::text) > 16 * 1024 * 1024
    or (beat is not null and track is null) or mime = 'application/vnd.kaijutsu.transport+json'
    or (mime like 'audio/%' and content_hash is null) then
    raise 'that cue cannot be sent' using errcode = 'KJM12', hint =
      'give a payload of up to 16 MiB or, as audio needs, a content hash; a beat needs a track; '
      'only the kernel sends transport cues';
  elsif mime = 'application/vnd.kaijutsu.notes+json' then
    beats := greatest(
      kernel.require_notes(payload -> 'notes'), kernel.require_controls(coalesce(payload -> 'controls', '[]'))
    );
    if coalesce(jsonb_typeof(payload -> 'length'), 'number') <> 'number' then
      raise 'a cue''s length is a number' using errcode = 'KJN17', hint = 'give it in beats or seconds, or leave it out';
    end if;
    beats := greatest(beats, kernel.require_between('a cue''s length', coalesce(payload -> 'length', '0')::float8, 0, 1e6));
  elsif mime like 'audio/%' then
    payload := kernel.clip_placing(
      (payload ->> 'offset')::float8, (payload ->> 'length')::float8, (payload ->> 'gain')::float8
    );
  end if;
  if content_hash is not null then
    -- As if just put, so that a collection spares it while nodes fetch it.
    update kernel.object o set touched_at = kernel.now() where o.id = (kernel.find_object(content_hash)).id
    returning o.hash into content_hash;
  end if;
  if track is not null then
    t := kernel.lock_track(track);
    perform kernel.require_ahead(t, beat) where beat is not null;
  end if;
  return kernel.describe_cue(kernel.emit_cue(t, mime, payload, content_hash, player, beat, beats));
end $$;

comment on function kj.send_cue is
  'Have the audio nodes sound something now, or at a track''s beat. It joins no score.';

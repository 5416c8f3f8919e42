create or replace function kernel.emit_cue(
  t kernel.track, mime text, payload jsonb, content_hash text default null, player text default null,
  beat double precision default null, beats double precision default 0
)
returns kernel.cue
language plpgsql
as $$
declare
  emitted kernel.cue;
  moment timestamptz;
begin
  if t.id is null then
    perform pg_advisory_xact_lock(hashtextextended('kaijutsu.cues', 0));
  end if;
  moment := kernel.now();
  insert into kernel.cue (channel, track_id, player, mime, payload, content_hash, beat, end_beat, at, emitted_at)
  values (
    coalesce(t.name, '-'), t.id, player, mime, payload, content_hash, beat, beat + beats,
    -- "Now" is a moment ahead, so that every node can start together.
    case when beat is null then moment + interval '250 milliseconds' end, moment
  )
  returning * into emitted;
  perform pg_notify('kj_cue', emitted.channel);
  return emitted;
end $$;

comment on function kernel.emit_cue is 'Put a cue on the channel of a locked track, or of no track, and announce it.';

create or replace function kernel.cue_pickup(t kernel.track, chair kernel.chair, start double precision, notes jsonb)
returns jsonb
language plpgsql
as $$
declare
  -- Never sooner than the nodes can hear of it. During a count-in, this is the beat that the track will start on.
  earliest double precision := kernel.beat_of(t.id, t.seen_at + interval '250 milliseconds');
  first double precision;
  cued jsonb;
begin
  select min((note ->> 'onset')::double precision),
    jsonb_agg(note || jsonb_build_object('channel', chair.channel, 'program', chair.program))
  into first, cued
  from jsonb_array_elements(notes) note
  where start + (note ->> 'onset')::double precision between earliest and start and not chair.muted;
  if cued is null then
    return '[]';
  end if;
  notes := (
    select jsonb_agg(note || jsonb_build_object('onset', (note ->> 'onset')::double precision - first))
    from jsonb_array_elements(cued) note
  );
  perform kernel.require_notes(notes);
  perform kernel.emit_cue(
    t, 'application/vnd.kaijutsu.notes+json', jsonb_build_object('notes', notes), player => chair.name,
    beat => start + first, beats => -first
  );
  return cued;
end $$;

comment on function kernel.cue_pickup is
  'Cue the notes that lead up to a beat of a locked track, without waiting for their phrase to be committed, which '
  'would be too late. Their onsets are negative. Returns those that there was still time for.';

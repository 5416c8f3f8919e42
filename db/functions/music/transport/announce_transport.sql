create or replace function kernel.announce_transport(target bigint)
returns kj.tracks
language plpgsql
as $$
declare
  t kernel.track := (select t from kernel.track t where t.id = target);
  -- A little of the past goes too, for whoever is placing notes that were just played.
  since timestamptz := coalesce(
    (select max(s.at) from kernel.segment s where s.track_id = target and s.at <= t.seen_at - interval '5 seconds'),
    '-infinity'
  );
begin
  perform kernel.emit_cue(t, 'application/vnd.kaijutsu.transport+json', jsonb_build_object(
    'state', t.state, 'meter', t.meter, 'bar_beats', t.bar_beats, 'phrase_beats', t.phrase_beats,
    'metronome', t.metronome, 'clock', t.clock, 'clock_node', t.clock_node, 'clock_port', t.clock_port,
    'segments', (
      select jsonb_agg(jsonb_build_object('at', extract(epoch from s.at), 'beat', s.beat, 'bpm', s.bpm) order by s.at)
      from kernel.segment s where s.track_id = target and s.at >= since
    )
  ));
  return (select v from kj.tracks v where v.name = t.name);
end $$;

comment on function kernel.announce_transport is
  'Put a locked track''s state and tempo map on its cue channel, and return its public row.';

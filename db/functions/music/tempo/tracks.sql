create or replace view kj.tracks as
select t.name, t.state, head.beat as playhead, kj.phrase_at(t.name, head.beat) as phrase,
  (select m.bpm from kernel.tempo m where m.track_id = t.id and m.beat <= head.beat order by m.beat desc limit 1),
  t.meter, t.bars, t.bar_beats, t.phrase_beats, t.key, t.chords, t.style,
  array(
    select c.name::text from kernel.chair c where c.track_id = t.id and c.detached_at is null order by c.id
  ) as players,
  score.label as score, score.uid as score_id, t.metronome, t.clock, t.clock_node, t.clock_port,
  case t.state when 'playing' then t.conductor_id end as conductor_id, t.created_at, t.swing, t.chart
from kernel.track t
join kernel.context score on score.id = t.score_id
cross join lateral (select kj.beat_at(t.name) where t.state <> 'deleted' offset 0) head (beat)
where t.state <> 'deleted';

comment on view kj.tracks is
  'Every track. The playhead is in beats, which are quarter notes; phrases count from 0. '
  '`bars` and `phrase_beats` are those of a whole phrase; the last of a section may be shorter. `swing` is the share '
  'of a beat that its first eighth takes, and `chart` is the title of its song.';

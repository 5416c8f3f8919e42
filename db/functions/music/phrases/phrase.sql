create or replace function kernel.phrase(
  t kernel.track, n bigint, out first_bar bigint, out bars integer, out beat double precision,
  out beats double precision, out chords text[], out pass integer, out section_bar integer, out stretch kernel.stretch
)
language plpgsql stable
as $$
declare
  phrases_a_pass integer;
begin
  select * into stretch from kernel.stretch p
  where p.track_id = t.id and p.first_phrase <= n order by p.first_phrase desc limit 1;
  phrases_a_pass := (stretch.bars + t.bars - 1) / t.bars;
  pass := (n - stretch.first_phrase) / phrases_a_pass;
  section_bar := (n - stretch.first_phrase) % phrases_a_pass * t.bars;
  first_bar := stretch.first_bar + pass::bigint * stretch.bars + section_bar;
  bars := least(t.bars, stretch.bars - section_bar);
  beat := first_bar * t.bar_beats;
  beats := bars * t.bar_beats;
  chords := '{}';
  for i in 0 .. case when stretch.chords <> '{}' then bars - 1 else -1 end loop
    chords := chords || stretch.chords[(first_bar - stretch.first_bar + i) % cardinality(stretch.chords) + 1];
  end loop;
end $$;

comment on function kernel.phrase is
  'Where a phrase of a track lies, and what is played there. No phrase crosses the end of a section, so some are '
  'shorter than the track''s. `pass` counts the times round its stretch, and like the bars it counts from 0.';

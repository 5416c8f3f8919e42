create or replace function kj.set_chart(track text, chart jsonb)
returns setof kj.form
language plpgsql security definer set search_path = ''
as $$
declare
  t kernel.track := kernel.lock_track(track);
  at bigint := kernel.open_phrase(t);
  start double precision := (kernel.phrase(t, at)).beat;
begin
  if chart is null then
    update kernel.track k set chart = null where k.id = t.id;
    delete from kernel.section where track_id = t.id;
    update kernel.stretch set step = null where track_id = t.id and step is not null;
    perform kernel.add_stretch(t, at, null);
    return;
  end if;

  perform kernel.require_fields('a chart', chart, '{"title": "string", "key": "string", "tempo": "number",
    "swing": "number", "style": "string", "sections": "array", "order": "array"}');
  perform kernel.require_chart(jsonb_typeof(chart -> 'sections') = 'array', 'it has no sections');
  perform kernel.require_between('the length of a title', coalesce(length(chart ->> 'title'), 0), 0, 200);
  perform kernel.require_between('the length of a style', coalesce(length(chart ->> 'style'), 0), 0, 2000);
  update kernel.track k
  set chart = coalesce(set_chart.chart ->> 'title', 'untitled'), chords = '{}',
    key = coalesce(kernel.require_key(set_chart.chart ->> 'key'), k.key),
    swing = coalesce(kernel.require_swing(t, (set_chart.chart ->> 'swing')::float8), k.swing),
    style = nullif(coalesce(set_chart.chart ->> 'style', k.style), '')
  where k.id = t.id
  returning * into t;
  perform kernel.store_chart(t, chart);
  perform kernel.lay_steps(t, at, 1);

  if t.state <> 'playing' and start > kj.beat_at(track) then
    -- What was written before the stop is passed over, so that the next thing heard is the top of the song.
    perform kernel.hold_track(t, 'stopped', start);
  end if;
  perform kj.set_tempo(track, (chart ->> 'tempo')::float8, start)
  where chart ->> 'tempo' is not null and t.clock in ('internal', 'send');
  return query select * from kj.form f
  where f.track = t.name and coalesce(f.first_phrase >= at, true) order by f.position;
end $$;

comment on function kj.set_chart is
  'Have a track play a song, from the first phrase that nobody has been asked for, and stop after its ending. A chart '
  'is {title, key, tempo, swing, style, sections: [{name, bars, key, chords, players, direction, directions, swing}], '
  'order: [{section, times, hold}]}. Null leaves the song. Returns the form as planned.';

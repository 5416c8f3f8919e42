create or replace function kernel.read_section(t kernel.track, given jsonb)
returns kernel.section
language plpgsql
as $$
declare
  s kernel.section;
begin
  perform kernel.require_fields('a section', given, '{"name": "string", "bars": "number", "key": "string",
    "chords": "array", "players": "array", "direction": "string", "directions": "object", "swing": "number"}');
  perform kernel.require_chart(coalesce(given ->> 'bars', '1') ~ '^[0-9]{1,6}$', 'bars are a whole number');
  s := jsonb_populate_record(s, given);
  perform kernel.require_chart(
    s.name ~ '^[^[:cntrl:]]{1,40}$' and lower(s.name) not in ('next', 'hold', 'end'),
    'each section needs a name of up to 40 characters, other than next, hold and end'
  );
  s.track_id := t.id;
  s.key := coalesce(kernel.require_key(s.key), t.key);
  s.swing := kernel.require_swing(t, s.swing);
  s.directions := coalesce(s.directions, '{}');
  s.chords := coalesce(kernel.require_chords(s.chords), '{}');
  s.bars := kernel.require_between('the bars in a section', coalesce(s.bars, cardinality(s.chords)), 1, 256);
  perform kernel.require_chart(cardinality(s.chords) <= s.bars, format('%s has more chords than bars', to_json(s.name)));
  s.chords := array(
    select s.chords[n % cardinality(s.chords) + 1] from generate_series(0, s.bars - 1) n where s.chords <> '{}' order by n
  );
  perform kernel.require_part_name('player''s name', name) from unnest(s.players) name;
  perform kernel.require_between('the length of a direction', coalesce(length(said), 0), 0, 2000)
  from (select s.direction union all select value from jsonb_each_text(s.directions)) directions (said);
  return s;
end $$;

comment on function kernel.read_section is 'Check one section of a chart, and fill in what it leaves to the track.';

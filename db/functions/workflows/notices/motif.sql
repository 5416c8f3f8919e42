create or replace function kernel.motif(sound text)
returns jsonb
language plpgsql immutable
as $$
declare
  notes jsonb;
begin
  -- They differ in contour and rhythm, so they stay distinct on any instrument. Onsets and lengths are seconds.
  select jsonb_agg(jsonb_build_object(
    'pitch', pitch, 'onset', (n - 1) * step, 'length', held, 'velocity', velocity, 'channel', 15, 'program', program
  ) order by n) into notes
  from (values
    ('success', array[72, 76, 79, 84], 0.11, 0.40, 100, 11),
    ('neutral', array[74], 0, 0.50, 85, 11),
    ('fyi', array[79, 84], 0.14, 0.22, 75, 12),
    ('attention', array[81, 88, 81, 88], 0.15, 0.14, 110, 9),
    ('warning', array[70, 64], 0.28, 0.30, 110, 11),
    ('blocked', array[60, 60, 60], 0.20, 0.12, 120, 12),
    ('error', array[58, 52, 46], 0.18, 0.34, 115, 61)
  ) motifs (name, pitches, step, held, velocity, program), unnest(pitches) with ordinality tones (pitch, n)
  where name = sound;
  if notes is null then
    raise '% is not a sound', coalesce(to_json(sound)::text, 'null')
      using errcode = 'KJW10', hint = 'use success, neutral, fyi, attention, warning, blocked or error';
  end if;
  return notes;
end $$;

comment on function kernel.motif is 'The notes of one of the seven sounds. Each is over within 0.8 seconds.';

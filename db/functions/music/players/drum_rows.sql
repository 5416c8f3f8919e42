create or replace function kernel.drum_rows(notes jsonb, bars integer, t kernel.track)
returns text
language plpgsql immutable
as $$
declare
  -- General MIDI's, from 35. kaijutsu/music/reply/kit.py reads them back.
  names constant text[] := string_to_array(
    'kick2 kick rim snare clap snare2 low-floor-tom hat floor-tom pedal-hat low-tom open-hat mid-tom high-mid-tom '
    'crash high-tom ride china bell tambourine splash cowbell crash2 vibraslap ride2 high-bongo low-bongo muted-conga '
    'high-conga low-conga high-timbale low-timbale high-agogo low-agogo cabasa shaker whistle long-whistle guiro '
    'long-guiro claves high-block low-block muted-cuica cuica muted-triangle triangle', ' '
  );
  unit constant double precision := 4.0 / greatest(substring(t.meter from '/\s*(\d+)')::integer, 4);
  -- What one group of steps lasts: a quarter note, a dotted one in 6/8, an eighth in 7/8.
  pulse constant double precision := unit * case when unit < 1 and (t.bar_beats / unit)::integer % 3 = 0 then 3 else 1 end;
  pulses constant integer := t.bar_beats / pulse;
  usual constant integer := greatest(pulse * 4, 1);
begin
  return (
    with hit as (
      select pitch, floor(onset / pulse + 0.02)::integer as beat, onset / pulse as at, coalesce(velocity, 80) as velocity
      from jsonb_to_recordset(notes) as (pitch integer, onset double precision, velocity integer)
    ), shuffled as (
      -- Among groups of four, a lone x.x would be taken for a slip, so only these rows have groups of three.
      select pitch from hit where usual = 4 group by pitch having bool_and(abs(at * 3 - round(at * 3)) < 0.01)
    ), divided as (
      -- The first division that every hit falls on. What was played by hand goes to the nearest sixteenth.
      select pitch, beat, coalesce((
        select steps
        from unnest(array[
          usual, (select 3 from shuffled s where s.pitch = struck.pitch), usual * 3 / 2, usual * 2, usual * 3
        ]) with ordinality choice (steps, rank)
        where (select bool_and(abs(at * steps - round(at * steps)) < 0.01) from unnest(ats) at)
        order by rank limit 1
      ), usual) as steps, ats, velocities
      from (select pitch, beat, array_agg(at) as ats, array_agg(velocity) as velocities from hit group by 1, 2) struck
    ), placed as (
      select pitch, d.beat + step / steps as beat, step % steps as step, steps, velocity
      from divided d, unnest(ats, velocities) one (at, velocity), lateral (select round((at - d.beat) * steps)::integer) s (step)
    ), spelt as (
      select pitch, beat, (
        select string_agg(coalesce((
          select case when max(v) >= 100 then 'X' when max(v) <= 55 then 'g' when max(v) > 55 then 'x' end
          from unnest(taken, velocities) one (s, v) where s = step
        ), '.'), '' order by step)
        from generate_series(0, steps - 1) step
      ) as steps
      from (
        select pitch, beat, max(steps) filter (where step > 0) as finest, array_agg(step) as taken,
          array_agg(velocity) as velocities
        from placed group by 1, 2
      ) struck, coalesce(finest, usual) steps
    ), bar as (
      select pitch, beat / pulses as number, string_agg(coalesce(steps, repeat('.', usual)), ' ' order by beat) as steps
      from (select distinct pitch from hit) drum cross join generate_series(0, bars * pulses - 1) beat
      left join spelt using (pitch, beat)
      group by 1, 2
    )
    select string_agg(format('%s: %s |', coalesce(names[pitch - 34], 'midi' || pitch), steps), e'\n' order by pitch)
    from (
      select pitch, case count(distinct steps) when 1 then min(steps) else string_agg(steps, ' | ' order by number) end
      from bar group by pitch
    ) line (pitch, steps)
  );
end $$;

comment on function kernel.drum_rows is
  'Drum notes as a row of steps for each drum, in a track''s meter. A row whose bars are all alike is given one.';

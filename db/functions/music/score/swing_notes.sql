create or replace function kj.swing_notes(notes jsonb, swing double precision)
returns jsonb
language plpgsql immutable security definer set search_path = ''
as $$
begin
  if coalesce(swing, 0.5) = 0.5 then
    return notes;
  end if;
  return (
    with written as (
      select n, note, (note ->> 'onset')::float8 as onset, (note ->> 'length')::float8 as length
      from jsonb_array_elements(notes) with ordinality each (note, n)
    ), triplets as (
      select array(
        select distinct floor(onset) from written where abs(abs(onset - floor(onset) - 0.5) - 1 / 6.0) < 0.001
      ) as beats
    )
    select coalesce(jsonb_agg(
      note || jsonb_build_object('onset', moved.onset, 'length', greatest(moved.ending - moved.onset, 0.000001)) order by n
    ), '[]')
    from written w, triplets, lateral (
      -- The middle of a beat moves the most and its two ends not at all, so notes keep their order and never overlap.
      select min(at) as onset, max(at) as ending from (
        select round((x + case when floor(x) = any (triplets.beats) then 0
          else (swing - 0.5) * (1 - abs(2 * (x - floor(x)) - 1)) end)::numeric, 6)
        from (values (w.onset), (w.onset + w.length)) ends (x)
      ) swung (at)
    ) moved
  );
end $$;

comment on function kj.swing_notes is
  'Notes as they sound when the first eighth of each beat takes this share of it. A beat with triplets stays as written.';

create or replace function kernel.drum_bar(t kernel.track)
returns text
language sql immutable
as $$
  select kernel.drum_rows(jsonb_agg(jsonb_build_object('pitch', pitch, 'onset', onset)), 1, t)
  from (
    select 36, 0::double precision
    union all select 38, case when t.meter ~ '/\s*8' then floor(t.bar_beats) / 2 else floor(t.bar_beats / 2) end
    union all select 42, eighth / 2.0 from generate_series(0, ceil(t.bar_beats * 2)::integer - 1) eighth
  ) note (pitch, onset)
$$;

comment on function kernel.drum_bar is 'One plain bar of drums in a track''s meter, to show a drummer the notation.';

create or replace function kernel.cron_times(calendar jsonb, zone text, day date)
returns setof timestamptz
language sql stable
as $$
  -- Postgres reads a time that the clocks skip by the old offset, and one that they repeat as the later of the two.
  select distinct moment
  from unnest(array[day - 1, day]) named (date),
    jsonb_array_elements(calendar -> 'hours') h (hour),
    jsonb_array_elements(calendar -> 'minutes') m (minute),
    lateral (select named.date + make_time(hour::integer, minute::integer, 0)) wall (clock),
    -- What runs in every hour also runs in the extra one.
    unnest(case jsonb_array_length(calendar -> 'hours') when 24 then '{0,30m,1h,2h}' else '{0}' end::interval[]) shift,
    lateral (select (wall.clock at time zone zone) - shift) instant (moment)
  where kernel.is_cron_day(calendar, named.date) and (moment at time zone zone)::date = day
    and (shift = '0' or moment at time zone zone = wall.clock)
$$;

comment on function kernel.cron_times is
  'A calendar''s times on one day in a zone. A change of the clocks can push one there from the day before.';

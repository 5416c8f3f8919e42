create or replace function kernel.due_times(s kernel.schedule, since timestamptz, most integer, upto timestamptz default null)
returns timestamptz[]
language plpgsql stable set jit = off
as $$
declare
  times timestamptz[] := '{}';
  day date := (since at time zone s.zone)::date;
  -- The rarest day, a 29 February on a given weekday, comes at least every forty years.
  last_day date := coalesce((upto at time zone s.zone)::date, day + 41 * 366);
  step numeric := extract(epoch from s.every);
  passed bigint;
begin
  if since is null or s.cron is not null and s.calendar is null then
    return times;
  elsif s.cron is not null then
    while day <= last_day and cardinality(times) < most loop
      if kernel.is_cron_day(s.calendar, day) or kernel.is_cron_day(s.calendar, day - 1) then
        times := times || array(select t from kernel.cron_times(s.calendar, s.zone, day) t where t >= since);
      end if;
      day := day + 1;
    end loop;
  elsif s.every is not null then
    passed := greatest(floor(extract(epoch from since - s.starts_at) / step) - 1, 0);
    times := array(
      -- Whole days keep their time on the zone's clock, and anything else keeps its length.
      select case when s.every = date_trunc('day', s.every)
        then ((s.starts_at at time zone s.zone) + n * s.every) at time zone s.zone
        else s.starts_at + make_interval(secs => n * step) end
      from generate_series(passed, passed + 3 + least(most, ceil(extract(epoch from upto - since) / step))::bigint) n
    );
  else
    times := array[s.starts_at];
  end if;
  return array(select distinct t from unnest(times) t where t between since and coalesce(upto, 'infinity') order by t limit most);
end $$;

comment on function kernel.due_times is 'A schedule''s first due times from one moment to another, both included.';

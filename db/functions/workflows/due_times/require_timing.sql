create or replace function kernel.require_timing(s kernel.schedule)
returns void
language plpgsql
as $$
begin
  -- An abbreviation such as CET would be read as a fixed offset, with no summer time.
  if s.zone is distinct from 'UTC' and not exists (select from pg_timezone_names z where z.name = s.zone and z.name ~ '/') then
    raise '% is not the name of a time zone', coalesce(to_json(left(s.zone, 80))::text, 'null')
      using errcode = 'KJW30', hint = 'write it like Europe/Berlin, America/New_York or UTC';
  elsif s.cron is not null and s.every is not null or s.cron !~ '^\s*(@[A-Za-z]{1,12}|(\S{1,200}\s+){4}\S{1,200})\s*$'
    or s.every not between '1 second' and '366 days' or date_trunc('month', s.every) <> '0' then
    raise 'a schedule repeats by five cron fields, or else by an interval of 1 second to 366 days'
      using errcode = 'KJW31', hint = 'write cron like "0 3 * * mon-fri", and an interval like 30m or 1d; months need cron';
  elsif not isfinite(s.starts_at)
    or s.starts_at < kernel.now() - interval '1 minute' and num_nonnulls(s.cron, s.every) = 0 then
    raise '% is not in the future', s.starts_at
      using errcode = 'KJW32', hint = 'give a later time, or start a run now with `kj schedule run`';
  end if;
end $$;

comment on function kernel.require_timing is 'Refuse a zone, a repetition or a time that a new schedule cannot keep.';

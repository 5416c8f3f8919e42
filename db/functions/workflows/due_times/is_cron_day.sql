create or replace function kernel.is_cron_day(calendar jsonb, day date)
returns boolean
language sql immutable
as $$
  select calendar -> 'months' @> to_jsonb(extract(month from day))
    and case when (calendar -> 'needs_both')::boolean then by_date and by_weekday else by_date or by_weekday end
  from (select extract(day from day)::integer, extract(dow from day)::integer) parts (number, weekday), lateral (
    select calendar -> 'days' @> to_jsonb(number) or calendar -> 'days' @> '-1' and extract(day from day + 1) = 1,
      calendar -> 'weekdays' ?| array[
        weekday::text, weekday || '#' || (number + 6) / 7, case when extract(day from day + 7) <= 7 then weekday || 'L' end
      ]
  ) matches (by_date, by_weekday)
$$;

comment on function kernel.is_cron_day is
  'Whether a calendar names a day. The day -1 is a month''s last. The weekday "5" is Friday, "5#2" a month''s second '
  'and "5L" its last.';

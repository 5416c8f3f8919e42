create or replace function kernel.key_between(low text, high text)
returns text
language sql immutable strict
as $$
  select rtrim(substr(middle::text, 3), '0')
  from (values (('0.' || low || '0')::numeric, ('0.' || high)::numeric)) bound (above, below),
    generate_series(1, greatest(length(low), length(high)) + 1) digits,
    round((above + below) * 0.5, digits) middle
  where middle > above and middle < below
  order by digits
  limit 1
$$;

comment on function kernel.key_between is
  'The shortest key near the middle of two others. The empty string is below every key.';

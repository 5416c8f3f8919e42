create or replace function kernel.range_bound(bound text, if_empty bigint, total bigint)
returns bigint
language sql immutable
as $$
  select case
    when bound = '' then if_empty
    when bound = 'end' then total
    when bound ~ '^end-[0-9]{1,9}$' then greatest(total - substr(bound, 5)::bigint, 0)
    when bound ~ '^[0-9]{1,9}$' then bound::bigint
  end
$$;

comment on function kernel.range_bound is
  'One end of a range over so many blocks: N, end or end-N. Null if it is none of those.';

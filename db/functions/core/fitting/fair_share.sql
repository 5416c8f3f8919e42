create or replace function kernel.fair_share(sizes bigint[], total bigint)
returns bigint
language sql immutable
as $$
  -- What each could have, were all smaller ones kept whole and the rest cut alike.
  select greatest(max(share), 0)::bigint from (
    select (total - (sum(size) over smallest - size)) / (count(*) over () - row_number() over smallest + 1) as share
    from unnest(sizes) size window smallest as (order by size rows unbounded preceding)
  ) shares
$$;

comment on function kernel.fair_share is
  'The size to which the largest of some texts must be cut for all of them to fit in a total.';

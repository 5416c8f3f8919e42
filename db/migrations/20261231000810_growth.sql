-- migrate:up

-- Some model calls, summed for a context or under a name. `cost` is that of the priced ones.
create type kernel.spent as (
  context_id bigint, name text, calls bigint, input bigint, cache_write bigint, cache_read bigint, output bigint,
  cost numeric, unpriced bigint
);

-- migrate:down

drop type kernel.spent cascade;

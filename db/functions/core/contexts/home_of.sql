create or replace function kernel.home_of(context bigint)
returns bigint
language sql stable
as $$
  select coalesce((select g.home_id from kernel.guest_context g where g.context_id = context), context)
$$;

comment on function kernel.home_of is 'The home that a guest''s side context stands in for. Any other context is its own.';

create or replace function kj.block_origin(block bigint)
returns uuid
language sql stable security definer set search_path = ''
as $$
  -- A fork is younger than its base, so the lowest id is where the block began.
  select c.uid from kernel.context c
  where c.id = (select min(r.context_id) from kernel.revision r where r.block_id = $1)
$$;

comment on function kj.block_origin is 'The context in which a block was made, or null. Its forks share the block.';

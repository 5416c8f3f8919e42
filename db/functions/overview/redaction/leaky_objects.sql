create or replace function kernel.leaky_objects(secret text)
returns setof bigint
language sql stable
as $$
  select distinct c.object_id
  from kernel.chunk c left join kernel.chunk next on (next.object_id, next.ordinal) = (c.object_id, c.ordinal + 1),
    unnest(kernel.spellings(secret)) s
  where position(convert_to(s, 'utf8') in c.data || coalesce(substr(next.data, 1, octet_length(s)), '')) > 0
$$;

comment on function kernel.leaky_objects is 'The stored objects that hold a secret, even across two chunks.';

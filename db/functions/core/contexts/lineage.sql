create or replace function kernel.lineage(target bigint, at_version bigint, after bigint)
returns table (context_id bigint, upto bigint)
language sql stable
as $$
  with recursive line (context_id, upto) as (
    select target, coalesce(at_version, 9223372036854775807)
    union all
    select c.base_id, least(line.upto, c.base_version)
    -- "offset 0" keeps each step an index look-up, whatever the statistics say.
    from line, lateral (select * from kernel.context c where c.id = line.context_id offset 0) c
    where c.base_version > after
  )
  select * from line
$$;

comment on function kernel.lineage is
  'The contexts that hold a context''s versions in (after, at_version], and how far each is read.';

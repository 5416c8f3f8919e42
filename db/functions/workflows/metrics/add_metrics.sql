create or replace function kernel.add_metrics(target bigint, block bigint, points jsonb)
returns void
language sql
as $$
  insert into kernel.metric (block_id, context_id, name, step, value)
  select block, target, p ->> 0, (p ->> 1)::double precision, (p ->> 2)::double precision
  from jsonb_array_elements(points) with ordinality e (p, n) order by n
$$;

comment on function kernel.add_metrics is 'Store a run''s points, each [metric, step, value].';

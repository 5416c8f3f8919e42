create or replace function kj.measure_log(log bigint, points jsonb)
returns void
language sql security definer set search_path = ''
as $$ select kernel.add_metrics(e.context_id, e.block_id, points) from kernel.require_own_log(log) e $$;

comment on function kj.measure_log is 'Add points, each [metric, step, value], to the caller''s open log.';

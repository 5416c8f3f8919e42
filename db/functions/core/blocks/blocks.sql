create or replace function kj.blocks(context text, at_version bigint default null)
returns setof kj.block
language plpgsql stable security definer set search_path = '' set enable_seqscan = off set jit = off
set plan_cache_mode = force_generic_plan
-- Or the rows of a long context would go through a file on their way out.
set work_mem = '64MB'
as $$
declare
  target bigint := kernel.find_context(context);
begin
  at_version := kernel.require_version(target, at_version);
  -- Sorted first, so that the sort never carries the text. Spelling the row out lets the planner take it apart again.
  return query select b.*
  from (select * from kernel.newest_revisions(target, at_version, 0) order by position offset 0) r,
    kernel.describe_block(target, row(r.*)::kernel.revision, at_version) b;
end $$;

comment on function kj.blocks is 'A context''s blocks in order, now or as of a past version.';

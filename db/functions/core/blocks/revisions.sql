create or replace function kernel.revisions(target bigint, at_version bigint default null, after bigint default 0)
returns setof kernel.revision
language plpgsql stable rows 100
-- Beside one huge context the planner would scan the whole table once for each ancestor.
set enable_seqscan = off set jit = off set plan_cache_mode = force_generic_plan
as $$
begin
  return query select * from kernel.newest_revisions(target, at_version, after);
end $$;

comment on function kernel.revisions is
  'Each block''s newest revision as of a version, for the blocks that changed after `after`.';

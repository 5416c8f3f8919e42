create or replace function kj.export_whole(context text, subtree boolean default false)
returns setof json
language plpgsql stable security definer
set search_path = '' set timezone = 'UTC' set jit = off set plan_cache_mode = force_custom_plan
as $$
declare
  root bigint := kernel.find_context(context);
  scope kernel.export_scope;
begin
  -- It holds the previews of asks, which no model may read.
  perform kernel.require_operator('make a whole export');
  scope := kernel.export_scope_of(root, coalesce(subtree, false));
  return query select kernel.export_names(scope);
  return query select kernel.export_history(scope);
  return query select kernel.export_usage(scope);
  return query select kernel.export_ledger(scope);
  return query select kernel.export_checkpoints(scope);
  return query select kernel.export_objects(scope);
end $$;

comment on function kj.export_whole is
  'The records of a whole export of a context, or of all below it too, as of one moment. kj.stage_import takes them.';

create or replace function kj.prune_contexts(archived_before timestamptz, dry_run boolean default false)
returns kj.deletion
language plpgsql security definer set search_path = '' set jit = off set plan_cache_mode = force_custom_plan
as $$
declare
  due bigint[];
  blocked bigint[];
  reasons text[];
  spared text[] := '{}';
  done kj.deletion;
begin
  perform kernel.require_operator('prune contexts');
  due := array(select kernel.archived_before(prune_contexts.archived_before));
  perform kernel.lock_for_deletion(kernel.with_helpers(due));
  -- One may have been revived while this waited.
  due := kernel.with_helpers(array(
    select unnest(due) intersect select kernel.archived_before(prune_contexts.archived_before)
  ));
  -- Sparing one can leave a budget above it with something to cap.
  loop
    select array_agg(c.id), array_agg(c.label || ' ' || o.reason order by c.id) into blocked, reasons
    from kernel.obstacles(due) o join kernel.context c on c.id = o.context_id;
    exit when blocked is null;
    spared := spared || reasons;
    due := array(select unnest(due) except select unnest(blocked));
  end loop;
  done := kernel.carry_out_deletion(due, dry_run);
  done.spared := spared;
  return done;
end $$;

comment on function kj.prune_contexts is
  'Delete, as kj.delete_context does, every context that has been archived since before a time. `spared` names those '
  'that something still depends on. Nothing calls this by itself.';

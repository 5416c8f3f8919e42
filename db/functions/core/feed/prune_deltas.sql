create or replace function kj.prune_deltas(older_than interval default '1 day')
returns bigint
language plpgsql security definer set search_path = ''
as $$
declare
  cutoff timestamptz := kernel.now() - older_than;
  stale record;
  total bigint := 0;
begin
  perform kernel.caller();
  -- An ended turn has settled all its blocks, so no text depends on its deltas.
  for stale in
    select h.context_id, ended.end_version
    from kernel.head h, lateral (
      select t.end_version from kernel.turn t
      where t.context_id = h.context_id and t.ended_at <= cutoff order by t.id desc limit 1
    ) ended
    where exists (select from kernel.delta d where d.context_id = h.context_id and d.version < ended.end_version)
    order by h.context_id
    limit 100
    for no key update of h skip locked
  loop
    with gone as (
      delete from kernel.delta where context_id = stale.context_id and version < stale.end_version returning version
    )
    update kernel.head set pruned_version = greatest(pruned_version, (select max(version) from gone))
    where context_id = stale.context_id
    returning total + (select count(*) from gone) into total;
  end loop;
  return total;
end $$;

comment on function kj.prune_deltas is
  'Delete the deltas of turns that ended this long ago, in up to 100 contexts. Returns how many. Workers call it.';

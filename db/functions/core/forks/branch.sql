create or replace function kernel.branch(
  source bigint, at_version bigint, label text, kept bigint[], model text, cwd text default null
)
returns kernel.context
language plpgsql
as $$
declare
  parent kernel.context := (select c from kernel.context c where c.id = source);
  child kernel.context := parent;
  keep kernel.revision[];
  leave kernel.revision[];
  copied kernel.revision[];
  unsettled kernel.revision;
  cut kernel.revision[] := '{}';
  complete bigint;
begin
  child.label := label;
  child.parent_id := source;
  child.cwd := coalesce(cwd, parent.cwd);
  child.base_id := source;
  child.base_version := at_version;
  if model is not null then
    select * into child.backend_id, child.model from kernel.find_model(model);
  end if;
  if kept is not null then
    select coalesce(array_agg(r order by r.position) filter (where k.id is not null), '{}'),
      coalesce(array_agg(r order by r.position) filter (where k.id is null), '{}')
    into keep, leave
    from kernel.revisions(source, at_version) r left join unnest(kept) k (id) on k.id = r.block_id;
  end if;

  -- A fork that keeps few blocks starts a lineage of its own, so that endless rotation never slows reads.
  if cardinality(keep) <= greatest(cardinality(leave), 100) then
    child.base_id := null;
    child.base_version := 0;
    copied := keep;
  else
    copied := coalesce(leave, '{}');
  end if;
  for unsettled in select * from kernel.in_flight_at(source, at_version) loop
    continue when unsettled.block_id <> all (kept);
    cut := cut || unsettled;
  end loop;

  -- Counted ahead, since an update of a row that is new checks every one of its foreign keys again.
  complete := child.base_version + 1 + cardinality(copied) + cardinality(cut);
  child := kernel.insert_context(
    child, complete, case when parent.setup_version <= at_version then least(parent.setup_version, complete) end
  );
  if cardinality(copied) > 0 then
    perform kernel.copy_revisions(
      child.id, copied, case when child.base_id is null then 'created' else 'removed' end::kernel.block_change
    );
  end if;
  foreach unsettled in array cut loop
    perform kernel.revise_block(
      child.id, unsettled.block_id, kernel.actor(),
      kernel.content_seen(source, unsettled, at_version) || (
        select case b.kind when 'tool_result' then
          e'\n[Interrupted: this was still running when the context was forked.]' else '' end
        from kernel.block b where b.id = unsettled.block_id
      ),
      'error', more_detail => '{"interrupted": true}'
    );
  end loop;
  perform kernel.inherit_rc(source, child);
  return child;
end $$;

comment on function kernel.branch is
  'Make a child of a context as of a version, with all its blocks or only some. It takes no lock on the source, whose '
  'past cannot change.';

create or replace function kernel.index_context(target bigint, after bigint, upto bigint, deadline timestamptz)
returns boolean
language plpgsql set enable_seqscan = off
as $$
declare
  r kernel.revision;
  has_changed boolean := after is null;
  reached bigint := upto;
begin
  -- A fork of the past reads texts that had been superseded, and so were dropped.
  if after is null then
    perform kernel.index_block(revised.block_id, array_remove(array[seen.body_id], null))
    from (
      select distinct later.block_id
      from kernel.lineage(target, null, 0) l, lateral (
        select v.block_id from kernel.revision v
        where v.context_id = l.context_id and v.version > l.upto and v.born_version <= l.upto offset 0
      ) later
    ) revised, lateral (
      select v.body_id from kernel.lineage(target, null, 0) l, lateral (
        select * from kernel.revision v
        where v.block_id = revised.block_id and v.context_id = l.context_id and v.version <= l.upto
        order by v.version desc limit 1
      ) v
      limit 1
    ) seen;
  end if;

  for r in
    select * from kernel.revision v
    where v.context_id = target and v.version > coalesce(after, 0) and v.version <= upto order by v.version
  loop
    -- A block that is still streaming is indexed when it settles.
    if r.status <> 'running' and not kernel.is_unattended_prompt(r) then
      perform kernel.index_block(r.block_id, array_remove(array[r.body_id], null));
      has_changed := true;
    end if;
    if kernel.now() > deadline then
      reached := r.version;
      exit;
    end if;
  end loop;

  insert into kernel.indexed as i values (target, reached, has_changed)
  on conflict (context_id) do update set version = reached, gist_is_due = i.gist_is_due or has_changed;
  return reached = upto;
end $$;

comment on function kernel.index_context is
  'Index a context''s versions in (after, upto], or as many as the time allows. Returns whether it reached the end.';

create or replace function kernel.erase_checkpoints(inout done kj.deletion, out hashes text[])
language plpgsql
as $$
declare
  expired bigint[];
begin
  -- Going back to a prompt reverses whatever anyone did to the folder since. So a change is needed by every context
  -- that was in its folder before it, and by their forks.
  with witness (id, created_at, cwd) as materialized (
    select c.id, c.created_at, c.cwd from kernel.context c
    where c.deleted_at is null or c.id in (select s.context_id from kernel.still_read s)
  ), watched (folder, since) as materialized (
    select folder, min(since) from (
      select w.cwd, w.created_at from witness w where w.cwd is not null
      union all
      -- These are real paths, which `cwd` need not be.
      select unnest(k.folders), w.created_at from witness w join kernel.checkpoint k on k.context_id = w.id
      union all
      select unnest(k.folders), w.created_at
      from witness w join kernel.turn t on t.context_id = w.id join kernel.checkpoint k on k.before_turn_id = t.id
    ) seen (folder, since)
    group by folder
  ), left_behind as materialized (
    select k.id, k.folders, k.closed_at from kernel.checkpoint k join kernel.context c on c.id = k.context_id
    where c.deleted_at is not null and not k.is_expired and k.closed_at is not null and k.cause <> 'first'
      and not exists (select from kernel.still_read s where s.context_id = k.context_id and k.version <= s.upto)
      -- Blame follows an applied change back into the worktree that it came from.
      and not exists (
        select from kernel.checkpoint applied
        where applied.other_context_id = k.context_id and applied.cause = 'apply' and not applied.is_expired
          and applied.context_id in (select w.id from witness w)
      )
  ), needed (folders, since) as materialized (
    select place.folders, (select min(w.since) from watched w where kernel.folders_overlap(place.folders, array[w.folder]))
    from (select distinct folders from left_behind) place
  ), marked as (
    -- The row stays, so that whoever does look back that far is told of the gap.
    update kernel.checkpoint k set is_expired = true
    from left_behind l join needed n using (folders)
    where k.id = l.id and l.closed_at < coalesce(n.since, 'infinity')
    returning k.id
  )
  select array(select id from marked) into expired;

  with gone as (delete from kernel.file_change f where f.checkpoint_id = any (expired) returning f.before_id, f.after_hash)
  select count(*), array_agg(gone.after_hash) || array_agg(o.hash collate "default") into done.file_changes, hashes
  from gone left join kernel.object o on o.id = gone.before_id;
end $$;

comment on function kernel.erase_checkpoints is
  'Delete the changes to files, by any deleted context, that no living one could go back through. Gives the hashes of '
  'their versions.';

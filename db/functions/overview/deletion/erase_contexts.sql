create or replace function kernel.erase_contexts(doomed bigint[])
returns kj.deletion
language plpgsql
as $$
declare
  done kj.deletion;
  -- With the deleted contexts that they read through, of which less may be needed now.
  deleted bigint[];
  last_stirred timestamptz;
  child record;
  step record;
  hashes text[];
begin
  select array_agg(c.label order by c.id),
    coalesce(array_agg(distinct c.cwd) filter (where c.cwd like '%/.kj/worktrees/%'), '{}')
  into done.contexts, done.worktrees from kernel.context c where c.id = any (doomed);
  update kernel.context c set state = 'archived', seat = null, deleted_at = kernel.now(), environment = '{}'
  where c.id = any (doomed);
  with recursive line (id) as (
    select unnest(doomed)
    union
    select base.id from line join kernel.context c using (id)
    join kernel.context base on base.id = c.base_id and base.deleted_at is not null
  )
  select array_agg(id) into deleted from line;
  last_stirred := greatest(
    (select max(r.created_at) from kernel.revision r where r.context_id = any (deleted)),
    (select max(t.ended_at) from kernel.turn t where t.context_id = any (deleted)),
    (select max(k.closed_at) from kernel.checkpoint k where k.context_id = any (deleted))
  );
  -- Its followers wake, and find it gone.
  perform kernel.next_version(id) from unnest(doomed) id;

  select * into step from kernel.erase_history(deleted, done);
  hashes := step.hashes || kernel.erase_belongings(deleted);
  select * into step from kernel.erase_checkpoints(step.done);
  done := step.done;
  done.kept_file_changes := (
    select count(*) from kernel.checkpoint k join kernel.file_change f on f.checkpoint_id = k.id
    where k.context_id = any (doomed)
  );
  -- An object that was put again since is someone else's, who may be about to refer to it.
  select * into done.objects, done.object_bytes from kernel.delete_unused(array(
    select o.id from kernel.object o
    where o.hash in (select unnest(hashes || step.hashes) collate "C") and o.touched_at <= last_stirred
    for update skip locked
  ));

  -- Last, since every turn that begins to wait takes this lock too.
  perform kernel.lock_forest();
  done.moved := '{}';
  for child in
    select c.id, c.label, (
      select a.id from kernel.ancestry(c.parent_id) with ordinality above (id, height) join kernel.context a using (id)
      where a.deleted_at is null order by above.height limit 1
    ) as heir
    from kernel.context c where c.parent_id = any (doomed) and c.deleted_at is null order by c.id
  loop
    update kernel.context c set parent_id = child.heir where c.id = child.id;
    perform kernel.note_change(child.id, 'moved');
    done.moved := done.moved || child.label::text;
  end loop;

  insert into kernel.operation (kind, character_id, created_at, detail)
  values ('deletion', kernel.actor(), kernel.now(), to_jsonb(done) - '{id,spared}'::text[])
  returning id into done.id;
  return done;
end $$;

comment on function kernel.erase_contexts is 'Delete contexts that are locked for it, and that nothing depends on.';

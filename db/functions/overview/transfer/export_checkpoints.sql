create or replace function kernel.export_checkpoints(scope kernel.export_scope)
returns setof json
language plpgsql stable
as $$
begin
  return query select to_json(r) from (
    select 'checkpoint' as type, k.id, c.uid as context, k.version, k.cause, k.folders, k.turn_id, k.ask_id, k.prompt_id,
      (select o.uid from kernel.context o where o.id = k.other_context_id) as other_context, k.problem,
      k.is_expired or not bool_or(s.has_changes) as is_expired, k.is_taken_back, k.created_at, k.closed_at
    from (
      select unnest(scope.checkpoints), true
      union all
      -- A rewind comes after all that its fork inherited, and is what makes that the fork's own work.
      select w.id, false from kernel.checkpoint w
      where w.cause = 'rewind' and w.other_context_id = any (scope.contexts) and w.context_id = any (scope.contexts)
    ) s (id, has_changes)
    join kernel.checkpoint k using (id) join kernel.context c on c.id = k.context_id
    group by k.id, c.id order by k.id
  ) r;
  return query select to_json(r) from (
    select 'file_change' as type, f.id, f.checkpoint_id, f.turn_id, f.ask_id, f.path,
      (select o.hash from kernel.object o where o.id = f.before_id) as before_hash, f.before_mode, f.before_skipped,
      f.after_hash, f.after_mode, f.after_skipped, f.is_unsure, f.undone_by, f.undone_at
    from unnest(scope.checkpoints) s (id) join kernel.file_change f on f.checkpoint_id = s.id order by f.id
  ) r;
end $$;

comment on function kernel.export_checkpoints is 'What the contexts of a whole export did to files.';

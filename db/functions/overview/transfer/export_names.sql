create or replace function kernel.export_names(scope kernel.export_scope)
returns setof json
language plpgsql stable
as $$
begin
  return query select to_json(r) from (
    select 'character' as type, c.name as id, c.kind from kernel.character c
    where c.id in (
      select b.author_id from unnest(scope.blocks) id join kernel.block b using (id)
      union
      select v.editor_id from unnest(scope.contexts, scope.upto) s (id, upto)
      join kernel.revision v on v.context_id = s.id and v.version <= s.upto
      union
      select unnest(array[t.requester_id, t.performer_id]) from unnest(scope.turns) id join kernel.turn t using (id)
      union
      select unnest(array[a.requester_id, a.performer_id, a.reviewer_id, d.decider_id, f.reviewer_id, f.referrer_id])
      from unnest(scope.asks) s (id) join kernel.ask a using (id)
      left join kernel.decision d on d.ask_id = a.id left join kernel.referral f on f.ask_id = a.id
    )
    order by c.id
  ) r;
  return query select to_json(r) from (
    select 'context' as type, c.uid as id, c.label, c.type as context_type, c.cwd, c.created_at, h.active_at,
      case when c.deleted_at is not null or not s.is_whole then 'deleted' else c.state end as state,
      (select p.uid from kernel.context p where p.id = c.parent_id and s.is_whole and p.id = any (scope.contexts)) as parent,
      (select b.uid from kernel.context b where b.id = c.base_id) as base, c.base_version, c.forked_version, c.level,
      greatest(s.upto, c.base_version) as version, least(h.pruned_version, s.upto) as pruned_version, h.appends
    from unnest(scope.contexts, scope.upto, scope.is_whole) s (id, upto, is_whole)
    join kernel.context c using (id) join kernel.head h on h.context_id = c.id
    order by c.id
  ) r;
end $$;

comment on function kernel.export_names is 'The characters and contexts of a whole export.';

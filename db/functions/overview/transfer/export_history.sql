create or replace function kernel.export_history(scope kernel.export_scope)
returns setof json
language plpgsql stable
as $$
begin
  return query select to_json(r) from (
    select 'block' as type, b.id, b.parent_id, b.model_call_id, kernel.name_of(b.author_id) as author, b.role, b.kind,
      b.content_type, (select o.hash from kernel.object o where o.id = b.object_id) as content_hash, b.created_at
    from unnest(scope.blocks) id join kernel.block b using (id) order by b.id
  ) r;
  return query select to_json(r) from (
    select 'body' as type, y.id, y.content from unnest(scope.bodies) id join kernel.body y using (id) order by y.id
  ) r;
  return query select to_json(r) from (
    select 'revision' as type, c.uid as context, v.version, v.block_id, v.body_id, v.born_version,
      kernel.name_of(v.editor_id) as editor, v.change, v.status, v.known_length, v.excluded, v.position, v.detail,
      v.created_at
    from unnest(scope.contexts, scope.upto) s (id, upto) join kernel.context c using (id)
    join kernel.revision v on v.context_id = c.id and v.version <= s.upto order by c.id, v.version
  ) r;
  return query select to_json(r) from (
    select 'delta' as type, c.uid as context, d.version, d.block_id, d.text
    from unnest(scope.contexts, scope.upto) s (id, upto) join kernel.context c using (id)
    join kernel.delta d on d.context_id = c.id and d.version <= s.upto order by c.id, d.version
  ) r;
  return query select to_json(r) from (
    select 'event' as type, c.uid as context, e.version, e.change, e.detail, e.created_at
    from unnest(scope.contexts, scope.upto) s (id, upto) join kernel.context c using (id)
    join kernel.event e on e.context_id = c.id and e.version <= s.upto order by c.id, e.version
  ) r;
end $$;

comment on function kernel.export_history is 'The blocks of a whole export, and every version of its contexts.';

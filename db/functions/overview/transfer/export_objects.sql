create or replace function kernel.export_objects(scope kernel.export_scope)
returns setof json
language plpgsql stable
as $$
declare
  stored kernel.object;
begin
  for stored in
    with changed as materialized (
      select f.before_id, f.after_hash from unnest(scope.checkpoints) s (id) join kernel.file_change f on f.checkpoint_id = s.id
    ), named (hash) as (
      select after_hash from changed
      union
      select kernel.hashes_in(y.content) from unnest(scope.bodies) id join kernel.body y using (id)
      union
      select v.detail ->> 'image' from unnest(scope.contexts, scope.upto) s (id, upto)
      join kernel.revision v on v.context_id = s.id and v.version <= s.upto
    )
    select * from kernel.object o where o.id in (
      select before_id from changed
      union select b.object_id from unnest(scope.blocks) id join kernel.block b using (id)
      union select n.id from named join kernel.object n on n.hash = named.hash collate "C"
    )
    order by o.id
  loop
    -- Redaction blanks an object that held the secret, which then fails this check.
    if stored.size <> (
      select coalesce(sum(length(c.data)), 0) from kernel.chunk c where c.object_id = stored.id and sha256(c.data) = c.digest
    ) then
      return next json_build_object('type', 'lost_object', 'id', stored.hash);
      continue;
    end if;
    return next json_build_object(
      'type', 'object', 'id', stored.hash, 'size', stored.size, 'content_type', stored.content_type, 'name', stored.name
    );
    return query select to_json(r) from (
      select 'chunk' as type, stored.hash, c.ordinal, replace(encode(c.data, 'base64'), e'\n', '') as data
      from kernel.chunk c where c.object_id = stored.id order by c.ordinal
    ) r;
  end loop;
end $$;

comment on function kernel.export_objects is 'The stored objects that a whole export refers to, each in its chunks.';

create or replace function kernel.describe_blocks(
  target bigint, revisions kernel.revision[], at_version bigint default null
)
returns setof kj.block
language plpgsql stable set enable_seqscan = off set jit = off
as $$
begin
  return query
  select b.id, b.role::text, b.kind::text, r.status::text,
    case when r.status = 'running' then kernel.content_seen(target, r, at_version)
      else coalesce((select y.content from kernel.body y where y.id = r.body_id), '') end,
    b.content_type, a.name, b.parent_id, r.excluded, r.position, r.version, r.detail, b.created_at,
    case when b.object_id is not null then (select o.hash from kernel.object o where o.id = b.object_id) end
  from unnest(revisions) r,
    lateral (select * from kernel.block b where b.id = r.block_id offset 0) b,
    lateral (select a.name from kernel.character a where a.id = b.author_id offset 0) a;
end $$;

comment on function kernel.describe_blocks is 'The public rows of these revisions, in the order given.';

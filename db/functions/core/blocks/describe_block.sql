create or replace function kernel.describe_block(target bigint, r kernel.revision, at_version bigint)
returns setof kj.block
-- Plain SQL with no settings, so that it is inlined and a block's text is copied once on its way out.
language sql stable
as $$
  select b.id, b.role::text, b.kind::text, r.status::text,
    case when r.status = 'running' then kernel.content_seen(target, r, at_version)
      else coalesce(y.content, '') end,
    b.content_type, a.name, b.parent_id, r.excluded, r.position, r.version, r.detail, b.created_at,
    case when b.object_id is not null then (select o.hash from kernel.object o where o.id = b.object_id) end
  from (select * from kernel.block b where b.id = r.block_id offset 0) b
  cross join lateral (select a.name from kernel.character a where a.id = b.author_id offset 0) a
  left join lateral (select y.content from kernel.body y where y.id = r.body_id offset 0) y on true
$$;

comment on function kernel.describe_block is 'The public row of a revision, as one context sees it.';

create or replace view kj.history as
select b.id, c.label as context, c.uid as context_id, a.name as author, b.role::text, b.kind::text, r.status::text,
  coalesce(y.content, '') as content, b.content_type, b.parent_id, r.excluded, r.position, r.version, r.detail,
  b.created_at, b.model_call_id, o.hash as content_hash
from kernel.revision r
join kernel.block b on b.id = r.block_id
join kernel.context c on c.id = r.context_id
join kernel.character a on a.id = b.author_id
left join kernel.body y on y.id = r.body_id
left join kernel.object o on o.id = b.object_id
-- A fork is younger than its source, so a block was written in the oldest context that has a revision of it.
where not exists (
  select from kernel.revision other
  where other.block_id = r.block_id and (other.context_id, -other.version) < (r.context_id, -r.version)
);

comment on view kj.history is
  'Every block once, as it now stands in the context where it was written. Streaming text appears when it settles.';

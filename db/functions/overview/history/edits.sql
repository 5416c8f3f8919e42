create or replace view kj.edits as
select r.block_id, c.label as context, c.uid as context_id, r.version, r.change::text, e.name as editor,
  r.status::text, r.excluded, coalesce(y.content, '') as content, r.created_at
from kernel.revision r
join kernel.context c on c.id = r.context_id
join kernel.character e on e.id = r.editor_id
left join kernel.body y on y.id = r.body_id;

comment on view kj.edits is 'Every revision of every block, in any context: who made it, and the text that it left.';

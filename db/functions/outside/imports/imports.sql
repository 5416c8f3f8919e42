create or replace view kj.imports as
select c.label as context, c.uid as context_id, o.tool, o.conversation, a.name as imported_by,
  o.created_at as imported_at, (select count(*) from kernel.imported_block i where i.context_id = c.id) as blocks
from kernel.origin o
join kernel.context c on c.id = o.context_id
join kernel.character a on a.id = c.creator_id;

comment on view kj.imports is 'The contexts that hold conversations from elsewhere, by program and its id for them.';

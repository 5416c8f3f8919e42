create or replace view kj.objects as
select o.hash, o.size, o.content_type, (select count(*) from kernel.block b where b.object_id = o.id) as blocks,
  o.touched_at
from kernel.object o
where o.hash is not null;

comment on view kj.objects is 'The content store: each object''s SHA-256, size, and how many media blocks refer to it.';

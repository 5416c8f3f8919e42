create or replace view kernel.unindexed as
select h.context_id, i.version as after, h.version as upto
from kernel.head h
left join kernel.indexed i on i.context_id = h.context_id
where h.version > coalesce(i.version, 0)
  and (
    select t.is_searched from kernel.context c join kernel.context_type t on t.name = c.type where c.id = h.context_id
  );

comment on view kernel.unindexed is
  'The contexts with versions that the index has not read. A scribe is left out, since it holds only a copy of another.';

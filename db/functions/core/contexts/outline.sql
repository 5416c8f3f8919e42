create or replace view kj.outline as
select c.uid as id, c.label, parent.uid as parent_id, c.state, c.seat as active_seat, h.active_at
from kernel.context c
join kernel.head h on h.context_id = c.id
left join kernel.context parent on parent.id = c.parent_id and parent.deleted_at is null
where c.deleted_at is null;

comment on view kj.outline is
  'Every context''s label and place in the forest. Among thousands, choose from this and then read kj.contexts by id.';

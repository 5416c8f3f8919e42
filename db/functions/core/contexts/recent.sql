create or replace view kernel.recent as
select h.context_id
from kernel.head h
join kernel.context c on c.id = h.context_id
where c.state = 'open' and c.seat is null
  and c.type not in (select t.name from kernel.context_type t where not t.is_seated)
  and h.active_at > coalesce(c.dismissed_at, '-infinity')
order by h.active_at desc, h.context_id desc
limit 10;

comment on view kernel.recent is
  'The RECENT seats, in order: the ten open, unseated contexts that last gained a block.';

create or replace view kj.loop_tasks as
select c.uid as loop_id, c.label as loop, t.number, t.title, t.detail,
  case when t.is_done then 'done' when p.turn_id is not null then 'in_progress' else 'open' end as status, t.block_id
from kernel.loop_task t
join kernel.context c on c.id = t.loop_id
left join kernel.pass p on p.loop_id = t.loop_id and p.task = t.number and p.ended_at is null;

comment on view kj.loop_tasks is 'The tasks of each loop as the kernel holds them, whatever becomes of their blocks.';

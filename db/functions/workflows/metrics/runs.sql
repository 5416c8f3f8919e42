create or replace view kj.runs as
select r.block_id as run, c.label as context, c.uid as context_id, e.name as evidence,
  coalesce(a.source, e.command) as command,
  case
    when j.ask_id is not null then j.ended_at is null
    when a.id is not null then not exists (select from kernel.outcome o where o.ask_id = a.id)
    else e.ended_at is null
  end as is_live
from (
  select a.call_block_id as block_id, t.context_id, a.id as ask_id
  from kernel.ask a join kernel.turn t on t.id = a.turn_id join kernel.redemption d on d.ask_id = a.id
  where a.tool = 'shell'
  union all
  select block_id, context_id, null from kernel.evidence where kind = 'log' and ask_id is null
) r
join kernel.context c on c.id = r.context_id
left join kernel.ask a on a.id = r.ask_id
left join kernel.background j on j.ask_id = r.ask_id
left join kernel.evidence e on e.block_id = r.block_id;

comment on view kj.runs is 'Each command that has begun, by the block under which kj.metrics has its values.';

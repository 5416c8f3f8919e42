create or replace view kj.metrics as
select c.label as context, c.uid as context_id, m.block_id as run, e.name as evidence, m.name as metric, m.step,
  m.value, m.id
from kernel.metric m
join kernel.context c on c.id = m.context_id
left join kernel.evidence e on e.block_id = m.block_id;

comment on view kj.metrics is 'Each value that a command printed as a metric. `id` is the order of printing.';

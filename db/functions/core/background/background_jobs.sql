create or replace view kj.background_jobs as
select a.call_block_id as id, c.label as context, c.uid as context_id, a.source, b.process, b.exit_code, r.created_at,
  b.ended_at, case when b.ended_at is not null then 'ended'
    when exists (select from kernel.worker w where w.id = r.worker_id) then 'running' else 'orphaned' end as state,
  case when b.ended_at is null then b.addresses else '{}' end as addresses
from kernel.background b
join kernel.ask a on a.id = b.ask_id
join kernel.redemption r on r.ask_id = b.ask_id
join kernel.turn t on t.id = a.turn_id
join kernel.context c on c.id = t.context_id;

comment on view kj.background_jobs is
  'Commands that outlive their call: running, ended, or orphaned by the death of their worker. For each port that '
  'a confined one listens on, `addresses` says where a person can open it.';

create or replace view kj.jobs as
select j.id, c.label as context, c.uid as context_id, j.kind, j.turn_id, j.worker_id, j.available_at
from kernel.job j
join kernel.context c on c.id = j.context_id
where j.available_at < 'infinity';

comment on view kj.jobs is 'Work that is queued or under way. `available_at` is its due time, or the end of its lease.';

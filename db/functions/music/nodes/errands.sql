create or replace view kj.errands as
select e.id, n.name as node, e.kind, e.port, e.seconds,
  case when e.error is not null then 'failed' when e.finished_at is not null then 'done'
    when to_timestamp(kj.database_time()) > coalesce(e.taken_at, e.created_at) + interval '5 seconds' then 'unanswered'
    else 'waiting' end as state,
  e.content_hash, e.error, e.hint, e.created_at
from kernel.errand e join kernel.node n on n.id = e.node_id;

comment on view kj.errands is
  'What nodes were lately asked to send, silence or keep. One that is not taken in five seconds is never done.';

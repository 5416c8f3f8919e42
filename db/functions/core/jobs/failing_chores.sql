create or replace view kj.failing_chores as
select f.chore, f.worker_id, w.host, w.pid, f.error, f.hint, f.failures, f.since
from kernel.failing_chore f
join kernel.worker w on w.id = f.worker_id
where w.alive_until > (select to_timestamp(kj.database_time()));

comment on view kj.failing_chores is 'The background duties of live workers whose last round failed, and how many in a row.';

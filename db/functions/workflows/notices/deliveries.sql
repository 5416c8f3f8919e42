create or replace view kj.deliveries as
select p.notice_id, c.name as character, coalesce(p.service, 'webhook') as destination,
  coalesce(p.outcome, case when p.due_at is null then 'failed' when p.error is null then 'sending' else 'retrying' end)
    as state,
  p.attempts, p.error, case when p.error is not null then p.due_at end as retry_at
from kernel.notice_post p join kernel.character c on c.id = p.listener_id;

comment on view kj.deliveries is
  'Each notice on its way to each webhook or service. Its state is sending, retrying, delivered, failed, or withdrawn '
  'if its ask stopped waiting first.';

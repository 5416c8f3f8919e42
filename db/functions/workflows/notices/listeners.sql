create or replace view kj.listeners as
select c.name as character, (regexp_match(l.webhook, '^\w+://(?:[^/?#]*@)?([^/?#]*)'))[1] as webhook_host,
  (
    select p.error from kernel.notice_post p where p.listener_id = l.character_id and p.attempts > 0
    order by p.notice_id desc limit 1
  ) as webhook_error,
  l.since
from kernel.listener l join kernel.character c on c.id = l.character_id;

comment on view kj.listeners is
  'Who is called about their asks and loops, and why their webhook last failed, if it did.';

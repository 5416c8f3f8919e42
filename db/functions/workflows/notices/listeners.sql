create or replace view kj.listeners as
select c.name as character, (regexp_match(l.webhook, '^\w+://(?:[^/?#]*@)?([^/?#]*)'))[1] as webhook_host,
  (
    select p.error from kernel.notice_post p
    where p.listener_id = l.character_id and p.service is null and p.attempts > 0
    order by p.notice_id desc limit 1
  ) as webhook_error,
  l.since, l.console, l.shows_commands,
  (
    select coalesce(jsonb_agg(
      jsonb_build_object('name', coalesce(d.service, 'webhook'), 'latest', latest) order by d.service nulls first
    ), '[]')
    from kernel.destinations d
    left join lateral (
      select * from kj.deliveries v
      where (v.character, v.destination) = (c.name, coalesce(d.service, 'webhook'))
        -- One that was never tried says nothing of whether the place can be reached.
        and (v.state = 'delivered' or v.error is not null)
      order by v.notice_id desc limit 1
    ) latest on true
    where d.listener_id = l.character_id
  ) as destinations
from kernel.listener l join kernel.character c on c.id = l.character_id;

comment on view kj.listeners is
  'Who is called about their asks and loops, where, and how the latest delivery to each place went.';

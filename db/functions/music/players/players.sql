create or replace view kj.players as
select t.name as track, c.name, x.label as context, x.uid as context_id, p.model, p.scripted, c.channel, c.program,
  c.muted, c.direction, p.lead_seconds, p.booked_phrase, latest.outcome, latest.problem, c.rotate_every, c.rotate_in,
  c.id, c.fallback
from kernel.chair c
join kernel.player p on p.chair_id = c.id
join kernel.track t on t.id = c.track_id
join kernel.context x on x.id = c.context_id
left join lateral (
  select * from kernel.booking b where b.chair_id = c.id and b.outcome is not null order by b.phrase desc limit 1
) latest on true;

comment on view kj.players is 'The players attached to each track, and how their latest reply fared.';

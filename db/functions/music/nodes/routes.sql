create or replace view kj.routes as
select t.name as track, r.player, v.direction, v.node, v.name as port, r.channel, r.latency_ms, v.state
from kernel.route r
join kernel.track t on t.id = r.track_id and t.state <> 'deleted'
join kernel.port p on p.id = r.port_id
join kernel.node n on n.id = p.node_id
join kj.ports v on (v.node, v.direction, v.name) = (n.name, p.direction, p.name);

comment on view kj.routes is
  'Where players sound (`out`; with no player, the whole track), and the inputs that people play on (`in`).';

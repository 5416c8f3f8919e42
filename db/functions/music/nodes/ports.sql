create or replace view kj.ports as
select n.name as node, p.direction, p.name,
  case when not n.is_up then 'node down' when not p.is_plugged then 'unplugged' when p.error is not null then 'failed'
    else 'ready' end as state,
  p.wiring, p.error
from kernel.port p join kernel.node k on k.id = p.node_id join kj.nodes n on n.name = k.name;

comment on view kj.ports is
  'Each node''s MIDI ports, and `speakers` for its sound card. `wiring` is what the node says that the port carries.';

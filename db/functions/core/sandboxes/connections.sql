create or replace view kj.connections as
select n.id, c.label as context, c.uid as context_id, n.ask_id, n.host, n.port, n.address, n.outcome, n.reason,
  n.opened_at, n.closed_at, n.bytes_sent, n.bytes_received
from kernel.connection n
join kernel.ask a on a.id = n.ask_id
join kernel.turn t on t.id = a.turn_id
join kernel.context c on c.id = t.context_id;

comment on view kj.connections is
  'Each connection that a confined command asked for. Its `outcome` is connected, blocked or failed, and `reason` is '
  'the rule or the fault. The bytes are counted when it closes.';

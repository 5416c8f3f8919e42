create or replace view kj.nodes as
select n.name, n.alive_until > to_timestamp(kj.database_time()) as is_up, c.name as character, n.host, n.pid,
  n.started_at, n.synth, n.is_realtime, n.round_trip_ms, n.dropped, n.warnings, n.has_ableton_link
from kernel.node n join kernel.character c on c.id = n.character_id;

comment on view kj.nodes is
  'Every audio node that has run. `round_trip_ms` is its fastest recent ping, and `dropped` counts its late notes.';

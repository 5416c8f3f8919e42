create or replace function kernel.store_route(
  t kernel.track, who text, place kernel.port, channel integer, latency_ms double precision
)
returns kj.routes
language plpgsql
as $$
begin
  perform kernel.require_between('a MIDI channel', coalesce(channel, 1), 1, 16);
  -- A cue for "now" leads by no more than this.
  perform kernel.require_between('a latency, in milliseconds,', latency_ms, -250, 250);
  insert into kernel.route values (t.id, who, place.id, channel, latency_ms)
  on conflict on constraint a_player_reaches_a_port_once do update
  set channel = excluded.channel, latency_ms = excluded.latency_ms;
  perform pg_notify('kj_cue', t.name);
  return (
    select r from kj.routes r join kernel.node n on n.name = r.node
    where (r.track, n.id, r.direction, r.port) = (t.name, place.node_id, place.direction, place.name)
      and r.player is not distinct from who
  );
end $$;

comment on function kernel.store_route is 'Add or change one route of a locked track, and wake the nodes.';

create or replace function kj.set_route(
  track text, player text, port text, node text default null, channel integer default null,
  latency_ms double precision default 0, replace boolean default true
)
returns kj.routes
language plpgsql security definer set search_path = ''
as $$
declare
  t kernel.track := kernel.lock_track(track);
begin
  if player <> 'metronome'
    and not exists (select from kernel.chair c where c.track_id = t.id and c.name = set_route.player)
    and not exists (select from kernel.cell c where c.track_id = t.id and c.player = set_route.player)
    and not exists (select from kernel.character c where c.name = set_route.player and c.kind = 'human') then
    raise '% has no player %', to_json(track), to_json(player) using errcode = 'KJN10',
      hint = 'name one from `kj transport list`, a person, or `metronome`; with none, the whole track is routed';
  end if;
  delete from kernel.route r using kernel.port p
  where replace and r.track_id = t.id and r.player is not distinct from set_route.player
    and p.id = r.port_id and p.direction = 'out';
  return kernel.store_route(t, player, kernel.find_port('out', port, node), channel, latency_ms);
end $$;

comment on function kj.set_route is
  'Send a player, or with null the whole track, to a node''s output: in place of its other routes unless not '
  '`replace`. Channels count from 1. Notes are sent `latency_ms` early, for an instrument that is slow to sound.';

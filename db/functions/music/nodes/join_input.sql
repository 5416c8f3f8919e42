create or replace function kj.join_input(
  track text, port text default null, node text default null, player text default null, channel integer default null,
  latency_ms double precision default 0
)
returns kj.routes
language plpgsql security definer set search_path = ''
as $$
declare
  t kernel.track := kernel.lock_track(track);
  who text := kernel.require_name('player''s name', coalesce(player, kernel.name_of(kernel.actor())));
begin
  if exists (select from kernel.chair c where c.track_id = t.id and c.name = who and c.detached_at is null) then
    raise '% is a musician on %', to_json(who), to_json(track)
      using errcode = 'KJN11', hint = 'play under another name with --player';
  end if;
  -- A player has one cell in each phrase, so one input.
  delete from kernel.route r using kernel.port p
  where r.track_id = t.id and r.player = who and p.id = r.port_id and p.direction = 'in';
  return kernel.store_route(t, who, kernel.find_port('in', port, node), channel, latency_ms);
end $$;

comment on function kj.join_input is
  'Have what is played on a MIDI input, or on one channel of it, join a track''s score as the caller''s phrases.';

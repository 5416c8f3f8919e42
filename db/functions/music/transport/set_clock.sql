create or replace function kj.set_clock(
  track text, clock text default null, port text default null, node text default null, metronome boolean default null
)
returns kj.tracks
language plpgsql security definer set search_path = ''
as $$
declare
  t kernel.track := kernel.lock_track(track);
begin
  if clock not in ('internal', 'send', 'follow')
    or (coalesce(clock, 'internal') = 'internal') <> (nullif(port, '') is null) or (port is null and node is not null)
  then
    raise 'a clock is internal, or it sends to or follows a MIDI port'
      using errcode = 'KJM06', hint = 'give send or follow with a port from `kj audio devices`, or internal with none';
  end if;
  if clock is not null then
    update kernel.track set clock = set_clock.clock, clock_port = nullif(port, ''), clock_node = node where id = t.id;
  end if;
  update kernel.track k set metronome = coalesce(set_clock.metronome, k.metronome) where k.id = t.id;
  return kernel.announce_transport(t.id);
end $$;

comment on function kj.set_clock is
  'Have a track keep its own time, send MIDI clock to a port, or follow one; and turn its metronome on or off.';

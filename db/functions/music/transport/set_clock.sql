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
    raise 'a clock is internal, or it sends to or follows a MIDI port or Ableton Link' using errcode = 'KJM06',
      hint = 'give send or follow with --link or a port from `kj audio devices`, or internal with neither';
  elsif port = 'ableton-link' then
    node := kernel.ableton_link_node(node);
  end if;
  if clock is not null then
    update kernel.track set clock = set_clock.clock, clock_port = nullif(port, ''), clock_node = node where id = t.id;
  end if;
  update kernel.track k set metronome = coalesce(set_clock.metronome, k.metronome) where k.id = t.id;
  return kernel.announce_transport(t.id);
exception when unique_violation then
  raise '% already leads Ableton Link', to_json(
    (select k.name from kj.tracks k where (k.clock, k.clock_port) = ('send', 'ableton-link'))
  ) using errcode = 'KJN20', hint = 'have this track follow, or make the clock of that one internal';
end $$;

comment on function kj.set_clock is
  'Have a track keep its own time, send MIDI clock to a port, or follow one; and turn its metronome on or off. '
  'The port `ableton-link` leads or follows Ableton Link instead.';

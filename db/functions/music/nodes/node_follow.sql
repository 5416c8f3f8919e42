create or replace function kj.node_follow(
  session uuid, track text, signal text, bpm double precision default null, beat double precision default null,
  fell_at double precision default null
)
returns void
language plpgsql security definer set search_path = ''
as $$
declare
  node text := (kernel.require_node(session)).name;
  t kernel.track := kernel.lock_track(track);
  bars_ahead double precision;
begin
  if t.clock <> 'follow' or t.clock_node <> node then
    raise '% follows no clock on this node', to_json(track)
      using errcode = 'KJN05', hint = 'run `kj transport clock TRACK follow --port PORT`';
  elsif signal = 'stop' then
    perform kj.pause_track(track);
    return;
  end if;
  -- A MIDI clock that was joined under way has no known bar lines. Ableton Link always has.
  perform kj.steer_track(track, bpm, fell_at, case t.clock_port when 'ableton-link' then beat end);
  if signal = 'start' then
    -- It comes in where its bars and the clock's line up, and no sooner than every node can hear of it.
    bars_ahead := (
      kj.beat_at(track) - beat - (kj.database_time() + 0.3 - fell_at) * bpm / 60
    ) / t.bar_beats;
    bars_ahead := bars_ahead - floor(bars_ahead);
    perform kj.play_track(track, make_interval(secs => 0.3 + bars_ahead * t.bar_beats * 60 / bpm));
  end if;
end $$;

comment on function kj.node_follow is
  'Pass on what a followed clock did: `stop`, or `start` or `beat` with its tempo and when its latest beat fell.';

create or replace function kj.pause_track(track text)
returns kj.tracks
language plpgsql security definer set search_path = ''
as $$
declare
  t kernel.track := kernel.lock_track(track);
begin
  return case t.state when 'playing' then kernel.hold_track(t, 'paused') else kj.track(track) end;
end $$;

comment on function kj.pause_track is 'Silence a playing track and hold its playhead, to go on from there.';

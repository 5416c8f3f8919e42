create or replace function kj.stop_track(track text)
returns kj.tracks
language sql security definer set search_path = ''
as $$ select kernel.hold_track(kernel.lock_track(track), 'stopped') $$;

comment on function kj.stop_track is 'Silence a track, and move its playhead on to the start of the next phrase.';

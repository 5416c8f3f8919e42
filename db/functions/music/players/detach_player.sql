create or replace function kj.detach_player(track text, player text)
returns kj.tracks
language plpgsql security definer set search_path = ''
as $$
begin
  perform kernel.vacate(kernel.lock_chair(track, player));
  return kj.track(track);
end $$;

comment on function kj.detach_player is
  'Take a player off a track once its committed phrases end. Its context and its cells stay.';

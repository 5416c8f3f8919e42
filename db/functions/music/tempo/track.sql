create or replace function kj.track(track text)
returns kj.tracks
language plpgsql security definer set search_path = ''
as $$
begin
  perform kernel.find_track(track);
  return (select v from kj.tracks v where v.name = track);
end $$;

comment on function kj.track is 'The track of this name.';

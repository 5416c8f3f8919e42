create or replace function kj.beat_at(track text, at timestamptz default null)
returns double precision
language sql stable security definer set search_path = ''
as $$
  select kernel.beat_of(t.id, coalesce(at, greatest(kernel.now(), t.seen_at))) from kernel.find_track(track) t
$$;

comment on function kj.beat_at is
  'The beat that a track is at now, or at another time, across tempo changes and pauses.';

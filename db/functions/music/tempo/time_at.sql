create or replace function kj.time_at(track text, beat double precision)
returns timestamptz
language sql stable security definer set search_path = ''
as $$ select kernel.time_of((kernel.find_track(track)).id, kernel.require_between('a beat', beat, 0, 1e9)) $$;

comment on function kj.time_at is
  'When a beat sounded or will sound. Null if a stop skipped it, or if the track is held before it.';

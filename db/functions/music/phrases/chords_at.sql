create or replace function kj.chords_at(track text, bar bigint)
returns text
language sql stable security definer set search_path = ''
as $$ select b.chords from kj.bars(track, bar, bar) b $$;

comment on function kj.chords_at is
  'The chords of a bar, counting from 0. One that was played or booked keeps those that the track had then.';

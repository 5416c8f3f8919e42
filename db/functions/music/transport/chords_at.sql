create or replace function kj.chords_at(track text, bar bigint)
returns text
language sql stable security definer set search_path = ''
as $$
  select held.chords[bar % nullif(cardinality(held.chords), 0) + 1]
  from kernel.find_track(track) t, coalesce(
    (select p.chords from kernel.past_chords p where p.track_id = t.id and p.until_bar > bar order by p.until_bar limit 1),
    t.chords
  ) held (chords)
$$;

comment on function kj.chords_at is
  'The chords of a bar, counting from 0. One that was played or booked keeps those that the track had then.';

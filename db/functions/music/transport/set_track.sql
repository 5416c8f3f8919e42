create or replace function kj.set_track(
  track text, key text default null, chords text[] default null, style text default null
)
returns kj.tracks
language plpgsql security definer set search_path = ''
as $$
declare
  t kernel.track := kernel.lock_track(track);
  chord text := '([A-G][#b]?(maj|min|dim|aug|sus|add|alt|[mM0-9#b+()-]){0,12}(/[A-G][#b]?)?|N\.C\.)';
  wrong text := (
    select coalesce(bar, '') from unnest(chords) bar
    where coalesce(bar, '') !~ format('^%s( %1$s){0,7}$', chord) limit 1
  );
begin
  if key !~ '^[A-G][#b]? ?([mM]|([mM]aj|[mM]in|[iI]on|[dD]or|[pP]hr|[lL]yd|[mM]ix|[aA]eo|[lL]oc)[a-z]{0,7})?$' then
    raise '% is not a key', to_json(key) using errcode = 'KJM17', hint = 'write it like C, F#m, Bb or Ddor';
  elsif wrong is not null or array_ndims(chords) > 1 then
    raise '% is not a bar of chords', to_json(left(wrong, 100))
      using errcode = 'KJM18', hint = 'write chords like Am, F#m7b5, C/G or N.C., up to eight in a bar';
  end if;
  perform kernel.require_between('the bars of chords', coalesce(cardinality(chords), 0), 0, 256);
  perform kernel.require_between('the length of a style', coalesce(length(style), 0), 0, 2000);
  -- A phrase that is booked is played to the chords that its player was given.
  insert into kernel.past_chords (track_id, until_bar, chords)
  select t.id, until_bar, t.chords from greatest(
    ceil(kj.beat_at(t.name) / t.bar_beats)::bigint, (
      select (max(b.phrase) + 1) * t.bars from kernel.chair c join kernel.booking b on b.chair_id = c.id
      where c.track_id = t.id
    )
  ) until_bar
  where set_track.chords <> t.chords and until_bar > 0
  on conflict do nothing;
  update kernel.track k
  set key = coalesce(set_track.key, k.key), chords = coalesce(set_track.chords[:], k.chords),
    style = nullif(coalesce(set_track.style, k.style), '')
  where k.id = t.id;
  return kj.track(track);
end $$;

comment on function kj.set_track is
  'Lead the band, from each player''s next booking on. Chords are one element a bar, and go round from the track''s '
  'first bar. Null keeps a setting, and an empty one clears it.';

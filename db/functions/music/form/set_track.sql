create or replace function kj.set_track(
  track text, key text default null, chords text[] default null, style text default null,
  swing double precision default null
)
returns kj.tracks
language plpgsql security definer set search_path = ''
as $$
declare
  was kernel.track := kernel.lock_track(track);
  t kernel.track;
  at bigint := kernel.open_phrase(was);
  open record := kernel.phrase(was, at);
  vamp kernel.section;
begin
  perform kernel.require_between('the length of a style', coalesce(length(style), 0), 0, 2000);
  update kernel.track k
  set key = coalesce(kernel.require_key(set_track.key), k.key),
    chords = coalesce(kernel.require_chords(set_track.chords), k.chords),
    style = nullif(coalesce(set_track.style, k.style), ''),
    swing = coalesce(kernel.require_swing(was, set_track.swing), k.swing)
  where k.id = was.id
  returning * into t;

  if t.chords <> was.chords then
    update kernel.stretch set step = null where track_id = t.id and step is not null;
    perform kernel.add_stretch(t, at, null);
  elsif t.key <> was.key and (t.song_end is not null or exists (
    select from kernel.stretch p
    where p.track_id = t.id and p.first_phrase >= (open.stretch).first_phrase and p.section is not null
  )) then
    raise '% is playing a song, whose sections have their own keys', to_json(track) using errcode = 'KJM31',
      hint = 'give the chart again with the key, to transpose it; or give chords too, to leave the song';
  elsif t.key <> was.key then
    -- The chords go on from where they had got to.
    vamp.chords := array(
      select b.chords from kj.bars(track, open.first_bar, open.first_bar + cardinality(t.chords) - 1) b order by b.bar
    );
    perform kernel.add_stretch(t, at, vamp);
  end if;
  return kj.track(track);
end $$;

comment on function kj.set_track is
  'Lead the band. A key or chords hold from the first phrase that nobody has been asked for. Chords are one element a '
  'bar; new ones start there at their own first bar and go round, in place of any song. Swing, from 0.5 (straight) to '
  '0.8, holds from the next phrase to be cued. Null keeps a setting, and an empty one clears it.';

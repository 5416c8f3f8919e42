create or replace function kj.create_track(
  name text, bpm double precision default 120, meter text default '4/4', bars integer default 4
)
returns kj.tracks
language plpgsql security definer set search_path = ''
as $$
declare
  fraction text[] := regexp_match(meter, '^([1-9]|[12][0-9]|3[012])/(2|4|8|16)$');
  score kernel.context;
  track kernel.track;
begin
  if fraction is null then
    raise '% is not a meter', coalesce(to_json(meter)::text, 'null')
      using errcode = 'KJM04', hint = 'write it like 4/4 or 6/8: up to 32, over 2, 4, 8 or 16';
  elsif exists (select from kernel.track t where t.name = create_track.name and t.state <> 'deleted') then
    raise 'there is already a track %', to_json(name)
      using errcode = 'KJM05', hint = 'choose another name, or free this one with `kj transport delete`';
  end if;
  select t.name, t.performer_id into score.type, score.performer_id from kernel.find_type('score') t;
  score.label := kernel.require_part_name('track''s name', name);
  score.parent_id := (kernel.acting_context()).id;
  score := kernel.insert_context(score);

  insert into kernel.track (name, score_id, meter, bar_beats, bars, seen_at, created_at) values (
    name, score.id, meter, 4.0 * fraction[1]::integer / fraction[2]::integer,
    kernel.require_between('the bars in a phrase', bars, 1, 32), score.created_at, score.created_at
  ) returning * into track;
  insert into kernel.tempo values (track.id, 0, kernel.require_between('a tempo', bpm, 20, 400));
  insert into kernel.segment values (track.id, track.created_at, 0, 0);
  insert into kernel.stretch (track_id, first_phrase, first_bar, bars, key, chords)
  values (track.id, 0, 0, track.bars, track.key, track.chords);
  return kernel.announce_transport(track.id);
end $$;

comment on function kj.create_track is
  'Make a stopped track, and a score context of the same name. Its meter and phrase length never change.';

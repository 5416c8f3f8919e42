create or replace function kj.add_phrase(
  track text, notes jsonb, abc text, phrase bigint default null, player text default null, sound boolean default true,
  first_bar bigint default null, as_played boolean default null, controls jsonb default '[]'
)
returns kj.cells
language plpgsql security definer set search_path = ''
as $$
declare
  t kernel.track := kernel.lock_track(track);
  place record;
  added kernel.cell;
begin
  perform kernel.require_between('a bar', coalesce(first_bar, 0), 0, 1e8);
  player := kernel.require_name('player''s name', coalesce(player, kernel.name_of(kernel.actor())));
  phrase := kernel.require_between('a phrase', coalesce(
    kernel.phrase_of(t, first_bar * t.bar_beats), phrase, kernel.phrase_from(t, kj.next_bar(track))
  ), 0, 1e7);
  place := kernel.phrase(t, phrase);
  if first_bar is not null then
    place.first_bar := first_bar;
    place.bars := t.bars;
  end if;
  perform kernel.require_notes(notes), kernel.require_controls(controls);
  perform kernel.require_between('a note''s onset in this phrase', (note ->> 'onset')::float8, 0, place.bars * t.bar_beats)
  from jsonb_array_elements(notes) note;
  perform kernel.require_ahead(t, place.first_bar * t.bar_beats) where sound;

  as_played := coalesce(as_played, not sound);
  if (place.stretch).section is not null and first_bar is null then
    t.key := (place.stretch).key;
  end if;
  notes := kernel.on_own_channels(t, player, notes);
  controls := kernel.on_own_channels(t, player, controls);

  insert into kernel.cell (
    track_id, phrase, player, author_id, source, scripted, key, abc, notes, created_at, first_bar, bars, swing, controls
  )
  select t.id, phrase, player, kernel.actor(), 'person', false, t.key, kernel.require_content(abc), notes, t.seen_at,
    place.first_bar, place.bars, case when not as_played then coalesce((place.stretch).swing, t.swing) end, controls
  where not exists (select from kernel.chair c where c.track_id = t.id and c.name = player and c.detached_at is null)
  on conflict do nothing
  returning * into added;
  if not found then
    raise 'phrase % of % is taken', phrase, to_json(player) using errcode = 'KJM14',
      hint = 'committed cells never change: use another phrase, or a name that no attached player has';
  end if;
  perform kernel.cue_cell(t, added) where sound;
  perform kernel.write_score(t);
  return (select v from kj.cells v where v.id = added.id);
end $$;

comment on function kj.add_phrase is
  'Commit the caller''s own phrase to a track''s score, where the musicians hear it as this ABC: the next phrase, '
  'unless given. Onsets count from its start, and the ABC is in the key of its section. What was already heard live '
  'is added without `sound`. With `first_bar` it is a whole phrase from that bar, in the track''s key, wherever the '
  'sections fall. Notes that are `as_played`, as those without `sound` are unless told, keep their timing and are not '
  'swung. `controls` are as in a cue of notes.';

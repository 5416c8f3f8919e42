create or replace function kj.add_phrase(
  track text, notes jsonb, abc text, phrase bigint default null, player text default null, sound boolean default true
)
returns kj.cells
language plpgsql security definer set search_path = ''
as $$
declare
  t kernel.track := kernel.lock_track(track);
  added kernel.cell;
begin
  player := kernel.require_name('player''s name', coalesce(player, kernel.name_of(kernel.actor())));
  phrase := kernel.require_between('a phrase', coalesce(phrase, ceil(kj.next_bar(track) / t.phrase_beats)), 0, 1e7);
  perform kernel.require_notes(notes);
  perform kernel.require_between('a note''s onset in this phrase', (note ->> 'onset')::float8, 0, t.phrase_beats)
  from jsonb_array_elements(notes) note;
  perform kernel.require_ahead(t, phrase * t.phrase_beats) where sound;

  insert into kernel.cell (track_id, phrase, player, author_id, source, scripted, key, abc, notes, created_at)
  select t.id, phrase, player, kernel.actor(), 'person', false, t.key, kernel.require_content(abc), notes, t.seen_at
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
  'unless given. Onsets count from its start. What was already heard live is added without `sound`.';

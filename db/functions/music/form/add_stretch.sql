create or replace function kernel.add_stretch(
  t kernel.track, at bigint, s kernel.section, step integer default null, is_ending boolean default false
)
returns void
language plpgsql
as $$
declare
  bar bigint := (kernel.phrase(t, at)).first_bar;
  after bigint := case when is_ending then at + (s.bars + t.bars - 1) / t.bars end;
begin
  delete from kernel.stretch p where p.track_id = t.id and p.first_phrase >= at;
  insert into kernel.stretch (
    track_id, first_phrase, first_bar, bars, key, chords, section, players, direction, directions, swing, step, is_ending
  ) values (
    t.id, at, bar, coalesce(s.bars, t.bars), coalesce(s.key, t.key), coalesce(s.chords, t.chords), s.name, s.players,
    s.direction, coalesce(s.directions, '{}'), s.swing, step, is_ending
  );
  -- A track that is played again after its ending vamps.
  perform kernel.add_stretch(t, after, null) where is_ending;
  update kernel.track set song_end = after where id = t.id;
end $$;

comment on function kernel.add_stretch is
  'Have a locked track play a section from a phrase on, in place of whatever was planned. With no section, it vamps.';

create or replace function kernel.hold_track(t kernel.track, new_state text, skip_to double precision default null)
returns kj.tracks
language plpgsql
as $$
declare
  -- Just ahead, so that nobody reads the playhead past this point while the change commits. A skip is made from a standstill.
  moment timestamptz := t.seen_at + case when skip_to is null then interval '50 milliseconds' else '0' end;
  held double precision := greatest(kernel.beat_of(t.id, moment), skip_to);
begin
  if new_state <> 'paused' then
    held := (kernel.phrase(t, kernel.phrase_from(t, held))).beat;
  end if;
  delete from kernel.segment where track_id = t.id and at >= moment;
  insert into kernel.segment values (t.id, moment, held, 0);
  update kernel.track set state = new_state, end_phrase = case new_state when 'paused' then end_phrase end,
    listener = case new_state when 'paused' then listener end,
    song_end = case when song_end > kernel.phrase_of(t, held) then song_end end
  where id = t.id;
  return kernel.announce_transport(t.id);
end $$;

comment on function kernel.hold_track is
  'Hold a locked track''s playhead: where it is for a pause, and otherwise at the start of the next phrase.';

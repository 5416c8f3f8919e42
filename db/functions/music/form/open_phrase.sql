create or replace function kernel.open_phrase(t kernel.track)
returns bigint
language sql stable
as $$
  select greatest(
    t.next_phrase, max(p.booked_phrase) + 1,
    -- A tick books without the track's lock, so its phrase is spoken for from the moment that it is queued.
    max(c.ticked_phrase) filter (where t.state = 'playing') + 1,
    -- Whoever sits out now may be needed there, and must have time to write.
    kernel.phrase_from(t, kernel.beat_of(t.id, t.seen_at + make_interval(secs => coalesce(max(p.lead_seconds), 0) + 0.5)))
  )
  from kernel.chair c join kernel.player p on p.chair_id = c.id where c.track_id = t.id and not c.muted
$$;

comment on function kernel.open_phrase is
  'The first phrase of a locked track that can still be changed for the whole band: nobody has been asked for it, and '
  'everybody could be.';

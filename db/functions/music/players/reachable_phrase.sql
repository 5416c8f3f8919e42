create or replace function kernel.reachable_phrase(t kernel.track, player kernel.player)
returns bigint
language sql stable
as $$
  select greatest(
    t.next_phrase, player.booked_phrase + 1,
    kernel.phrase_from(t, kernel.beat_of(t.id, t.seen_at + make_interval(secs => player.lead_seconds)))
  )
$$;

comment on function kernel.reachable_phrase is 'The first unbooked phrase that a player is fast enough to write.';

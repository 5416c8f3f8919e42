create or replace function kernel.end_vamp(t kernel.track, open bigint, at_once boolean)
returns bigint
language plpgsql
as $$
declare
  -- Where the chords next come round, if a phrase begins there.
  at bigint := coalesce((
    select min(n) from generate_series(open, open + cardinality(t.chords) / t.bars) n, kernel.phrase(t, n) p
    where not at_once and (p.first_bar - (p.stretch).first_bar) % nullif(cardinality(t.chords), 0) = 0
  ), open);
begin
  perform kernel.add_stretch(t, at, kernel.last_chord(t, t.key), is_ending => true);
  return at;
end $$;

comment on function kernel.end_vamp is 'Give a locked track that plays no song a last chord. Returns its phrase.';

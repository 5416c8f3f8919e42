create or replace function kernel.phrase_of(t kernel.track, beat double precision)
returns bigint
language plpgsql stable
as $$
declare
  bar bigint := floor(beat / t.bar_beats);
begin
  return p.first_phrase + (bar - p.first_bar) / p.bars * ((p.bars + t.bars - 1) / t.bars)
    + (bar - p.first_bar) % p.bars / t.bars
  from kernel.stretch p where p.track_id = t.id and p.first_bar <= bar order by p.first_bar desc limit 1;
end $$;

comment on function kernel.phrase_of is 'The phrase of a track that a beat falls in.';

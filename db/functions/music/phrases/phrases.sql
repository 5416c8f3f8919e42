create or replace function kj.phrases(track text, first bigint, last bigint)
returns table (
  phrase bigint, first_bar bigint, bars integer, beat double precision, beats double precision, key text, section text
)
language sql stable security definer set search_path = ''
as $$
  select n, p.first_bar, p.bars, p.beat, p.beats, (p.stretch).key, (p.stretch).section
  from kernel.find_track(track) t, generate_series(greatest(first, 0), last) n, kernel.phrase(t, n) p
$$;

comment on function kj.phrases is
  'Where each of these phrases lies, as played or as now planned. Phrases and bars count from 0.';

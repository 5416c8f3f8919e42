create or replace function kj.bars(track text, first bigint, last bigint)
returns table (bar bigint, phrase bigint, key text, chords text, section text, section_bar integer)
language sql stable security definer set search_path = ''
as $$
  select n, kernel.phrase_of(t, n * t.bar_beats), p.key,
    p.chords[(n - p.first_bar) % nullif(cardinality(p.chords), 0) + 1], p.section,
    case when p.section is not null then (n - p.first_bar) % p.bars end::integer
  from kernel.find_track(track) t, generate_series(greatest(first, 0), last) n, lateral (
    select * from kernel.stretch p where p.track_id = t.id and p.first_bar <= n order by p.first_bar desc limit 1
  ) p
$$;

comment on function kj.bars is
  'The key, chords and section of each of these bars, as played or as now planned, with or without a chart. Bars count '
  'from 0, so a section begins wherever `section_bar` is 0.';

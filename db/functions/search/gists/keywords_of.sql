create or replace function kernel.keywords_of(texts text[])
returns table (word text, stem text, weight double precision)
language plpgsql stable
as $$
declare
  -- What any conversation says, whatever it is about.
  chatter text[] := tsvector_to_array(to_tsvector(
    'kernel.words', 'also already could done first get going good just know let like look make may might much need new '
      'next okay one please really right see seem since something still sure take thank thing think try two use want '
      'way well without would yes yet'
  ));
begin
  return query
  with mention as (
    select t.ordinality as place, m[1] as form, coalesce((ts_lexize('english_stem', m[1]))[1], '') as root
    from unnest(texts) with ordinality t (content), regexp_matches(
      normalize(t.content, nfkc),
      '[A-Za-z\u00c0-\u052f][A-Za-z0-9_\u00c0-\u052f]{2,}|[\u30a1-\u30fa\u30fc]{2,}|[\u4e00-\u9fff\uac00-\ud7a3]{2,4}',
      'g'
    ) m
    where length(m[1]) <= 40
  ),
  frequent as (
    select mode() within group (order by form) as form, root, count(distinct place) + ln(count(*)) as share,
      min(place) as place
    from mention where root <> '' and root <> all (chatter)
    group by root order by share desc, place, root limit 24
  )
  select f.form, f.root, f.share * kernel.rarity(phraseto_tsquery('kernel.words', kernel.parted(f.form)), 200)
  from frequent f
  order by 3 desc, f.place, length(f.form) desc, f.root limit 16;
end $$;

comment on function kernel.keywords_of is
  'The words that these texts dwell on and others seldom use, weightiest first.';

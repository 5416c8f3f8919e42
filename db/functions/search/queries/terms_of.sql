create or replace function kernel.terms_of(query text)
returns table (term tsquery, spelling text)
language plpgsql stable
as $$
declare
  -- Japanese has no spaces, but a change of script is nearly as good.
  hiragana constant text := '\u3041-\u309f';
  katakana constant text := '\u30a1-\u30fa\u30fc';
  ideographs constant text := '\u3005\u3400-\u9fff\uac00-\ud7a3\U00020000-\U0003ffff';
begin
  return query
  with run as (
    select regexp_replace(m[1], '[''’]s\W*$', '') as word
    from regexp_matches(
      normalize(query, nfkc),
      format('[%1$s]+|[%2$s]+|[%3$s]+|[^%1$s%2$s%3$s\s]+', hiragana, katakana, ideographs), 'g'
    ) m
  ),
  piece as (
    -- A long run of ideographs is several words, and most words have two.
    select substr(word, place, 2) as word from run, generate_series(1, length(word) - 1) place
    where word ~ format('^[%s]{3,}', ideographs)
    union
    select word from run
    where word !~ format('^[%s]{3,}|^[%s]{1,3}$', ideographs, hiragana)
      and (to_tsvector('english', kernel.spaced(word)) <> '' or word ~ '[A-Za-z][_./][A-Za-z]')
  ),
  -- A query of nothing but common words is one phrase.
  wanted as (select word from piece union all select query where not exists (select from piece)),
  parsed as (
    select word, phraseto_tsquery('kernel.words', kernel.parted(word)) as parts,
      phraseto_tsquery('kernel.words', kernel.joined(word)) as whole
    from wanted where to_tsvector('kernel.words', kernel.parted(word)) <> ''
  )
  select case when parts = whole then parts else parts || whole end, (
    -- A stem is nearly a prefix of its word: "retri" is what "retry" and "retries" have in common.
    select string_agg(
      regexp_replace(regexp_replace(stem[1], '(...)[ie]$', '\1'), '[a-z]$', '\&[a-z]*'), '[\s_./:-]*'
    )
    from regexp_matches(parts::text, '''([^'']+)''', 'g') stem
  )
  from parsed order by length(word) desc, word limit 24;
end $$;

comment on function kernel.terms_of is
  'What to look for, for each word of a query that matters, and a regular expression for how a text spells it. '
  'Nothing in a query is an operator.';

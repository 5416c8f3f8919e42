create or replace function kernel.in_words(label text)
returns text
language sql immutable
as $$
  select coalesce(string_agg(word, ' ' order by n), 'A context')
  from regexp_split_to_table(
    regexp_replace(label, '([a-z])([A-Z])', '\1 \2', 'g'), '[ -/:-@\[-`{-~]+'
  ) with ordinality words (word, n)
  where word <> '' and word !~ '^(?=.*[0-9])[0-9a-f]{4,}$'
$$;

comment on function kernel.in_words is
  'A label as it would be said: without its punctuation, or the hex that made it unique.';

create or replace function kernel.search_words(phrase text)
returns tsvector
language sql immutable
as $$
  select to_tsvector('english', translate(regexp_replace(phrase, '([a-z])([A-Z])', '\1 \2', 'g'), '_-./', '    '))
$$;

comment on function kernel.search_words is 'The stems in a phrase, with names such as listIssues taken apart.';

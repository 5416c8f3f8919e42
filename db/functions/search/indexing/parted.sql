create or replace function kernel.parted(content text)
returns text
language sql immutable
as $$
  select kernel.spaced(regexp_replace(content, '([a-z0-9])([A-Z])|([A-Z])([A-Z][a-z])', '\1\3 \2\4', 'g'))
$$;

comment on function kernel.parted is 'Spaced text with each identifier in its parts: HTTPRetryAfter is three words.';

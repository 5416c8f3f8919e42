create or replace function kernel.append_key(appends bigint)
returns text
language sql immutable
as $$ select rtrim(length(appends::text)::text || appends::text, '0') $$;

comment on function kernel.append_key is
  'The key of the nth append. A key is the digits of a fraction between 0 and 1, without trailing zeros, so text order '
  'is numeric order. Leading with the count''s length keeps a billion appends in order within ten digits.';

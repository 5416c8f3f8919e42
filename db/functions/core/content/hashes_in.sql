create or replace function kernel.hashes_in(content text)
returns setof text
language sql immutable
as $$ select (regexp_matches(content, '[0-9a-f]{64}', 'g'))[1] $$;

comment on function kernel.hashes_in is 'What a text may name in the content store. Naming an object keeps it there.';

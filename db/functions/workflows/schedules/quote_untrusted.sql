create or replace function kernel.quote_untrusted(content text)
returns text
language sql immutable
as $$ select replace(to_json(content)::text, '<', '\u003c') $$;

comment on function kernel.quote_untrusted is 'Text as one JSON string, which can neither end itself nor open or close a tag.';

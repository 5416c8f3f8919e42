create or replace function kernel.joined(content text)
returns text
language sql immutable
as $$ select kernel.spaced(replace(replace(content, '_', ''), '-', '')) $$;

comment on function kernel.joined is
  'Spaced text with each identifier whole, so that github finds GitHub, and retryafter finds retry_after.';

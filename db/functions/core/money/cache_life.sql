create or replace function kernel.cache_life()
returns interval
language sql immutable
as $$ select interval '5 minutes' $$;

comment on function kernel.cache_life is 'How long after a call its provider is sure to keep the prompt cached.';

create or replace function kernel.keys(backend kernel.backend)
returns text[]
language sql immutable
as $$ select coalesce(backend.api_key_env, backend.api_key_file, '') || backend.spare_keys $$;

comment on function kernel.keys is
  'Where a backend''s keys are kept, in order of preference. One that needs no key has the empty one.';

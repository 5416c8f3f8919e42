create or replace function kernel.key_files()
returns text[]
language sql stable
as $$ select array(select key from kernel.backend b, unnest(kernel.keys(b)) key where starts_with(key, '/')) $$;

comment on function kernel.key_files is 'Every file that holds a key, or once did. No sandbox shows them.';

create or replace function kernel.is_plain_path(path text)
returns boolean
language sql immutable
as $$ select coalesce(path like '/%' and path !~ '//|/\.\.?(/|$)', false) $$;

comment on function kernel.is_plain_path is
  'Whether a path is absolute, with no empty, "." or ".." part, so that its text says which folders it is in.';

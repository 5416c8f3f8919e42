create or replace function kernel.project_of(path text)
returns text
language sql immutable
as $$ select regexp_replace(path, '(/\.kj/worktrees/[^/]+)+', '') $$;

comment on function kernel.project_of is
  'Where a path in a fork''s own copy of a folder is in the original. Any other path stays as it is.';

create or replace function kernel.is_in_project(cwd text, project text)
returns boolean
language sql immutable
as $$ select starts_with(cwd, project) and substr(cwd, length(project) + 1) ~ '^(/\.kj/worktrees/[^./][^/]*)*$' $$;

comment on function kernel.is_in_project is 'Whether a folder is a project''s own, or that of one of its worktrees.';

-- A fork with its own files has its parent's paths all through its history.
select kj.post_fact('.', 'folder', 'The project''s folder is ' || cwd || coalesce(
  ', your own copy. Work in it, not in ' || substring(cwd from '^(.+)/[.]kj/worktrees/[^/]+$'), ''
) || '.')
from kj.context('.') where cwd is not null;

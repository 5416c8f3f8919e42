create or replace function kernel.folders_overlap(these text[], those text[])
returns boolean
language sql immutable
as $$
  select exists (
    select from unnest(these) a, unnest(those) b, lateral (values (a, b), (b, a)) pair (inside, around)
    where starts_with(inside || '/', around || '/')
      -- A worktree lies in its project's folder, and is no part of that folder's checkpoints.
      and position('/.kj/' in substr(inside, length(around) + 1)) = 0
  )
$$;

comment on function kernel.folders_overlap is 'Whether some file could be in both sets of folders.';

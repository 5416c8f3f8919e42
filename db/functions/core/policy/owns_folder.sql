create or replace function kernel.owns_folder(here kernel.context, ref text)
returns boolean
language plpgsql stable strict
as $$
begin
  return kernel.is_bound(here, 'edit') and ref <> '.' and kernel.is_own(here, ref, false) and exists (
    select from kernel.context c
    where c.id = kernel.find_context(ref)
      and c.cwd = here.cwd || '/.kj/worktrees/' || trim(regexp_replace(c.label, '\W+', '-', 'g'), '-')
      -- Two labels can give one folder's name, and the folder is the first one's.
      and not exists (select from kernel.context o where o.cwd = c.cwd and o.id < c.id and o.state <> 'archived')
  );
exception
  when sqlstate 'KJ000' then return false;
end $$;

comment on function kernel.owns_folder is
  'Whether a name is a context''s own child, with a copy of that context''s folder, which the context may edit.';

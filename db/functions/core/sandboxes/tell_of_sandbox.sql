create or replace function kernel.tell_of_sandbox(target bigint)
returns void
language sql
as $$
  select kj.post_fact(c.uid::text, 'sandbox', case when c.sandbox then
    'Your commands run unasked in a sandbox. They can write only the project''s folder, and a /tmp and home of their '
    'own, which last but which only `shell` sees. For the network, name all hosts in `hosts`; each such call asks, so '
    'install all at once. Servers are on localhost; a person can open one started with `background`. If its root is the '
    'project''s folder, git can commit, branch and stash, but not amend, rebase or move a branch back. For anything '
    'else, use `outside_sandbox`, which asks.'
    else 'Your commands no longer run in a sandbox.' end)
  from kernel.context c where c.id = target and 'shell' = any (c.bindings)
$$;

comment on function kernel.tell_of_sandbox is
  'Tell a model what its sandbox allows, or that it has been lifted, unless that is the last that it heard.';

create or replace function kernel.tell_of_sandbox(target bigint)
returns void
language sql
as $$
  select kj.post_fact(c.uid::text, 'sandbox', case when c.sandbox then
    'Your commands run unasked in a sandbox. They can write only the project''s folder, and a /tmp and home of their '
    'own that last between commands. For the network, name each host in `hosts`, all in one call, and a reviewer is '
    'asked. Start a server with `background`; later commands reach it on localhost. Git can commit, branch and stash, '
    'but not amend, rebase or move a branch back. For anything else, use `outside_sandbox`, which asks.'
    else 'Your commands no longer run in a sandbox.' end)
  from kernel.context c where c.id = target and 'shell' = any (c.bindings)
$$;

comment on function kernel.tell_of_sandbox is
  'Tell a model what its sandbox allows, or that it has been lifted, unless that is the last that it heard.';

create or replace function kernel.lock_contexts(targets bigint[])
returns void
language plpgsql
as $$
begin
  perform kernel.actor();
  perform from kernel.head h join kernel.context c on c.id = h.context_id
  where h.context_id = any (targets)
  order by c.label = 'lost+found', c.id
  for no key update of h;
end $$;

comment on function kernel.lock_contexts is
  'Lock several contexts, archived or not, in the one order that cannot deadlock.';

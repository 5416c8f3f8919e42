create or replace function kernel.halt_peers()
returns void
language sql
as $$
  delete from kernel.attachment;
  -- A peer that came back would be handed these again.
  delete from kernel.peer_request;
$$;

comment on function kernel.halt_peers is 'After a restore, forget who was attached and what was asked of them.';

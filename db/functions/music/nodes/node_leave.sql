create or replace function kj.node_leave(session uuid)
returns void
language sql security definer set search_path = ''
as $$ update kernel.node set alive_until = kernel.now() where id = (kernel.require_node($1)).id $$;

comment on function kj.node_leave is 'Count a node as down from now. Its ports and routes are kept.';

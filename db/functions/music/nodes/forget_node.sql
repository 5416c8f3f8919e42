create or replace function kj.forget_node(name text)
returns kj.nodes
language plpgsql security definer set search_path = ''
as $$
declare
  forgotten kj.nodes := (select n from kj.nodes n where n.name = forget_node.name);
begin
  perform kernel.actor();
  delete from kernel.node n where n.name = forget_node.name and n.alive_until <= kernel.now();
  if not found then
    raise 'no node named % is down', to_json(name)
      using errcode = 'KJN13', hint = 'use a name from `kj audio devices`, and stop that node first';
  end if;
  perform pg_notify('kj_cue', '-');
  return forgotten;
end $$;

comment on function kj.forget_node is 'Remove a node that is down, with its ports and their routes.';

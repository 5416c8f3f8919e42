create or replace function kernel.require_node(session uuid)
returns kernel.node
language plpgsql stable
as $$
declare
  caller integer := kernel.actor();
  node kernel.node := (select n from kernel.node n where n.session = require_node.session and n.character_id = caller);
begin
  if node.id is null then
    raise 'another node has taken this one''s name, or it was forgotten'
      using errcode = 'KJN02', hint = 'to run both, give each its own --name';
  end if;
  return node;
end $$;

comment on function kernel.require_node is 'The caller''s node of this session.';

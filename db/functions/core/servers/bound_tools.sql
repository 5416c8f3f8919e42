create or replace function kernel.bound_tools(bindings text[])
returns setof kernel.server_tool
language sql stable
as $$
  select t.* from kernel.server_tool t join kernel.server s on s.name = t.server
  where exists (
    select from unnest(array[case when not s.is_private then 'mcp' end, 'mcp__' || t.server, t.name]) binding
    where binding = any (bindings) or (t.effect = 'read' and binding || ':read' = any (bindings))
  )
$$;

comment on function kernel.bound_tools is
  'The servers'' tools in a loadout. Offering, searching and the gate all ask this, so they never disagree.';

create or replace function kernel.is_bindable(tool text)
returns boolean
language sql stable
as $$
  select tool = 'mcp' or exists (select from kernel.tool t where t.name = tool)
    or exists (select from kernel.server_tool t where t.name = tool)
    or exists (
      select from kernel.server s
      -- rc may name a tool of a server that has not answered yet.
      where tool = 'mcp__' || s.name or (s.state <> 'ready' and starts_with(tool, 'mcp__' || s.name || '__'))
    )
$$;

comment on function kernel.is_bindable is 'Whether a name is that of a tool, of a server''s tools, or of all servers''.';

create or replace function kernel.is_bound(here kernel.context, tool text)
returns boolean
language plpgsql stable
as $$
begin
  if tool = 'find_tools' then
    return exists (select from kernel.bound_tools(here.bindings));
  elsif starts_with(tool, 'mcp__') then
    return exists (select from kernel.bound_tools(here.bindings) t where t.name = tool);
  elsif tool = 'apply_patch' and here.bindings @> '{edit,write}' then
    return true;
  end if;
  return tool = any (here.bindings);
end $$;

comment on function kernel.is_bound is 'Whether a loadout holds all that a tool can do, and not just its reads.';

create or replace function kernel.server_definitions(bindings text[])
returns text[]
language plpgsql stable
as $$
declare
  sent text[];
  searched text;
begin
  -- Whole servers are sent, smallest first, for as long as they fit.
  with bound as (select * from kernel.bound_tools(bindings)), sized as (
    select server, sum(count(*)) over smaller <= 32 and sum(sum(octet_length(definition))) over smaller <= 24000 as fits
    from bound group by server
    window smaller as (order by sum(octet_length(definition)), server)
  )
  select array_agg(definition order by name) filter (where fits and is_portable),
    string_agg(distinct server, ', ' order by server) filter (where not (fits and is_portable))
  into sent, searched
  from bound join sized using (server);

  -- These two name no tool and no count, so a searched server's list can change without making a boundary.
  return sent || case when searched is not null then array[
    json_build_object(
      'name', 'find_tools',
      'description', format('Search the further tools of these servers: %s. It gives their names and inputs, for '
        'use_tool.', searched),
      'schema', '{"type": "object", "required": ["query"], "properties": {"query": {"type": "string",
        "description": "keywords for what you want to do; empty to list every name"}}}'::json
    )::text,
    json_build_object(
      'name', 'use_tool', 'description', 'Call a tool that find_tools gave. It may wait for a reviewer.',
      'schema', '{"type": "object", "required": ["name"],
        "properties": {"name": {"type": "string"}, "input": {"type": "object"}}}'::json
    )::text
  ] end;
end $$;

comment on function kernel.server_definitions is
  'What a model is sent of the servers'' tools: their definitions, or for a big set the means to search it.';

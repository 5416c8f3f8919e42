create or replace function kernel.tools(target bigint)
returns text
language plpgsql stable set plan_cache_mode = force_generic_plan
as $$
declare
  loadout text[] := (select c.bindings from kernel.context c where c.id = target and c.cwd is not null);
  definitions text[] := array(
    select t.definition from kernel.tool t where loadout && array[t.name, t.name || ':read'] order by t.name
  );
begin
  if exists (select from kernel.server_tool) then
    definitions := definitions || kernel.server_definitions(loadout);
  end if;
  return '[' || array_to_string(definitions, ',') || ']';
end $$;

comment on function kernel.tools is 'The definitions of the tools that a context''s model is offered, as JSON text.';

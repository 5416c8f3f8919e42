create or replace function kernel.tools(target bigint, model text)
returns text
language plpgsql stable set plan_cache_mode = force_generic_plan
as $$
declare
  here kernel.context := (select c from kernel.context c where c.id = target and c.cwd is not null);
  has_tags boolean := exists (select from kernel.cast c where c.role = here.type and c.line_tags);
  -- OpenAI trains these on apply_patch, and its own clients give them no other way to edit.
  patches boolean := not has_tags and coalesce(model, '') ~* '(^|[/.:])(gpt-(4\.1|[5-9]|oss)|codex|o[34]($|-))'
    and kernel.is_bound(here, 'apply_patch');
  definitions text[] := array(
    select coalesce(case when has_tags then t.tagged_definition end, t.definition) from kernel.tool t
    where (here.bindings && array[t.name, t.name || ':read'] or (patches and t.name = 'apply_patch')) and case t.name
      when 'edit' then not patches
      when 'web_search' then exists (select from kj.web_search)
      -- With nobody to answer, a context that had the tool keeps it, and is refused its use. That saves the cache.
      when 'ask' then kernel.can_ask(here)
        or (kernel.can_ask(here, as_watched => true) and kernel.last_offered(target, 'ask'))
      else true end
    order by t.name
  );
begin
  if exists (select from kernel.server_tool) then
    definitions := definitions || kernel.server_definitions(here.bindings);
  end if;
  return '[' || array_to_string(definitions, ',') || ']';
end $$;

comment on function kernel.tools is 'The definitions of the tools that a context''s model is offered, as JSON text.';

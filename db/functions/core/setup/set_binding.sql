create or replace function kernel.set_binding(context text, binding text, is_bound boolean)
returns text[]
language plpgsql
as $$
declare
  target bigint := kernel.lock_context(context);
  tool text := split_part(binding, ':', 1);
  held text[] := (select c.bindings from kernel.context c where c.id = target);
  wanted text[] := array(select b from unnest(held) b where split_part(b, ':', 1) <> tool);
begin
  if not coalesce(binding in (tool, tool || ':read') and kernel.is_bindable(tool), false)
    and (is_bound or wanted = held) then
    raise '% names no tool', to_json(binding) using errcode = 'KJ317', hint = format(
      'use one of: %s; or mcp, mcp__SERVER or a name from `kj server tools`; add :read for its reads alone',
      (select coalesce(string_agg(name, ', ' order by name), 'none, until a worker has run') from kernel.tool)
    );
  end if;
  if not is_bound and wanted = held and exists (
    select from kernel.bound_tools(held) t where tool in ('mcp', 'mcp__' || t.server, t.name)
  ) then
    raise '% is offered through another binding: %', tool,
      (select string_agg(b, ', ') from unnest(held) b where starts_with(b, 'mcp'))
      using errcode = 'KJB02', hint = 'remove that one and add those that you want, or deny the tool in policy.toml';
  end if;
  if is_bound then
    wanted := wanted || coalesce((
      select kernel.common_bindings(array[binding], c.ceiling) from kernel.context c
      where c.id = target and c.ceiling is not null and (kernel.acting_context()).id is not null
    ), array[binding]);
  end if;
  wanted := array(select distinct b collate "C" from unnest(wanted) b order by 1);
  if wanted <> held then
    update kernel.context c set bindings = wanted where c.id = target;
    perform kernel.note_change(target, 'changed', jsonb_build_object('bindings', wanted));
  end if;
  return wanted;
end $$;

comment on function kernel.set_binding is 'Bind or unbind a tool. A context has at most one binding for each. Its rc and models can bind '
  'only what its ceiling allows.';

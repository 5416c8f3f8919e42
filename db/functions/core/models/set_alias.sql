create or replace function kj.set_alias(name text, model text)
returns kj.aliases
language plpgsql security definer set search_path = ''
as $$
begin
  -- Moving one recasts every role that names it.
  perform kernel.require_operator('set an alias');
  if name is null or name !~ '^[A-Za-z0-9][A-Za-z0-9_.-]{0,63}$' then
    raise '% cannot name an alias', coalesce(to_json(name)::text, 'null')
      using errcode = 'KJC05', hint = 'use up to 64 letters, digits, "-", "_" and "."';
  end if;
  insert into kernel.alias select set_alias.name, * from kernel.find_real_model(set_alias.model)
  on conflict on constraint alias_names_are_unique do update
  set backend_id = excluded.backend_id, model = excluded.model;
  return (select v from kj.aliases v where v.name = set_alias.name);
end $$;

comment on function kj.set_alias is 'Create an alias, or point it at another model from the next call on.';

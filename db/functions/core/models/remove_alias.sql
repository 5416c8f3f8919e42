create or replace function kj.remove_alias(name text)
returns kj.aliases
language plpgsql security definer set search_path = ''
as $$
declare
  removed kj.aliases := (select v from kj.aliases v where v.name = remove_alias.name);
  target kernel.alias;
begin
  perform kernel.actor();
  select * into target from kernel.alias a where a.name = remove_alias.name for update;
  if not found then
    raise 'there is no alias %', coalesce(to_json(name)::text, 'null')
      using errcode = 'KJC06', hint = 'see `kj alias list`';
  end if;
  perform kernel.require_unused('the alias ' || name, null, name);
  -- Only archived contexts are left, and they keep the model that it stood for.
  update kernel.context set backend_id = target.backend_id, model = target.model where alias = target.name;
  delete from kernel.alias a where a.name = target.name;
  return removed;
end $$;

comment on function kj.remove_alias is 'Remove an alias that nothing uses.';

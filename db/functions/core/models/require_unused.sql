create or replace function kernel.require_unused(
  thing text, wanted_backend integer, wanted_alias text, other_user text default null
)
returns void
language plpgsql
as $$
declare
  users text[] := array(
    select 'the default model' from kernel.setting where default_backend_id = wanted_backend or default_alias = wanted_alias
    union all select 'web search' from kernel.setting where search_backend_id = wanted_backend
    union all select other_user where other_user is not null
    union all select 'the alias ' || name from kernel.alias where backend_id = wanted_backend
    union all select 'the cast of ' || role from kernel.cast where backend_id = wanted_backend or alias = wanted_alias
    union all select 'the fallback of ' || name from kernel.backend
    where fallback_backend_id = wanted_backend or fallback_alias = wanted_alias
    union all select 'the context ' || label from kernel.context
    where (backend_id = wanted_backend or alias = wanted_alias) and state <> 'archived'
  );
begin
  if cardinality(users) > 0 then
    raise '% is in use by %', thing, array_to_string(users[:5], ', ')
      || case when cardinality(users) > 5 then format(' and %s more', cardinality(users) - 5) else '' end
      using errcode = 'KJC02', hint = 'give each another model first, or archive the contexts';
  end if;
end $$;

comment on function kernel.require_unused is 'Refuse to remove a backend or an alias that something still names.';

create or replace function kernel.tools(target bigint)
returns text
language plpgsql stable
as $$
begin
  return (
    select '[' || coalesce(string_agg(t.definition, ',' order by t.name), '') || ']'
    from kernel.tool t, kernel.context c
    where c.id = target and c.cwd is not null and c.bindings && array[t.name, t.name || ':read']
  );
end $$;

comment on function kernel.tools is 'The definitions of the tools that a context''s model is offered, as JSON text.';

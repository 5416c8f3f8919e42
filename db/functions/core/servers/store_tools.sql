create or replace function kernel.store_tools(server text, tools jsonb)
returns void
language sql
as $$
  delete from kernel.server_tool t where t.server = $1;
  insert into kernel.server_tool
  select t.name, $1, t.own_name, t.effect, t.definition, t.is_portable,
    setweight(kernel.search_words($1 || ' ' || t.own_name), 'A')
      || kernel.search_words(t.definition::json ->> 'description')
  from jsonb_to_recordset(tools) t (name text, own_name text, effect text, definition text, is_portable boolean);
$$;

comment on function kernel.store_tools is 'Replace the tools of a locked server or peer.';

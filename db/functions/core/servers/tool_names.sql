create or replace function kj.tool_names()
returns setof text
language sql stable security definer set search_path = ''
as $$
  select name from kernel.tool union all select name from kernel.server_tool union all select 'find_tools' order by 1
$$;

comment on function kj.tool_names is 'Every tool that a model could call, built in or a server''s.';

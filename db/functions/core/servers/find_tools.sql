create or replace function kj.find_tools(query text default '', context text default null)
returns setof kj.server_tools
language plpgsql stable security definer set search_path = ''
as $$
declare
  target bigint := case when context is not null then kernel.find_context(context) end;
  loadout text[] := coalesce(
    (select c.bindings from kernel.context c where c.id = target), array(select 'mcp__' || s.name from kernel.server s)
  );
  stems text[] := tsvector_to_array(kernel.search_words(query));
begin
  return query
  select v.* from kernel.bound_tools(loadout) t join kj.server_tools v using (name),
    -- A word that is only in the description counts for less than one in the name.
    lateral (
      select count(*) as hits, count(*) filter (where 'A' = any (w.weights)) as in_name
      from unnest(t.words) w where w.lexeme = any (stems)
    ) matched
  where matched.hits > 0 or query !~ '\S' or query in (t.name, t.own_name)
  order by query in (t.name, t.own_name) desc, matched.hits + matched.in_name desc,
    case when matched.hits > 0 then length(t.own_name) end, t.name;
end $$;

comment on function kj.find_tools is
  'The servers'' tools that match any of some keywords, best first; with a context, only those in its loadout.';

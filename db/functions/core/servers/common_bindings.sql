create or replace function kernel.common_bindings(these text[], those text[])
returns text[]
language sql stable
as $$
  select coalesce(array_agg(tool || case when only_reads then ':read' else '' end order by tool collate "C"), '{}')
  from (
    select pair.narrow, bool_and(one like '%:read' or other like '%:read')
    from unnest(these) one, unnest(those) other, lateral (
      values (split_part(one, ':', 1), split_part(other, ':', 1)), (split_part(other, ':', 1), split_part(one, ':', 1))
    ) pair (wide, narrow)
    where wide = narrow or (starts_with(wide, 'mcp') and starts_with(narrow, wide || '__') and not exists (
      select from kernel.server s where wide = 'mcp' and s.name = split_part(narrow, '__', 2) and s.is_private
    ))
    group by pair.narrow
  ) common (tool, only_reads)
$$;

comment on function kernel.common_bindings is 'The loadout that offers only what both of two loadouts do.';

create or replace function kernel.tell_changes(checkpoints bigint[], opening text default 'Changed')
returns text
language plpgsql stable set enable_seqscan = off set jit = off set plan_cache_mode = force_generic_plan
as $$
begin
  return (
    with net as (
      select kernel.relative_path(f.path, min(f.folder)) as path, bool_or(f.is_unsure) as is_unsure,
        kernel.change_kind((array_agg(f.before order by f.id))[1], (array_agg(f.after order by f.id desc))[1]) as kind,
        min(coalesce((f.before).skipped, (f.after).skipped)) as skipped
      from kernel.path_changes f where f.checkpoint_id = any (checkpoints)
      group by f.path
    ), placed as (
      select *, substring(path from '^[^/]+/') as top, substring(path from '^.*/') as folder
      from net where kind is not null and skipped is distinct from 'it is ignored'
    ), crowded as (
      select *, count(*) over (partition by top) as in_top, count(*) over (partition by folder) as in_folder from placed
    ), listed as (
      -- A folder of generated files must not crowd out the one source file that changed with them.
      select row_number() over (order by skipped is null, in_top, in_folder, path collate "C") <= 8 as is_named,
        path, skipped, coalesce(top, '') as top, coalesce(folder, '') as folder,
        case when path ~ '[[:cntrl:],]' then to_json(path)::text else path end || coalesce(' (' || nullif(concat_ws(
          '; ', case kind when 'added' then 'new' when 'deleted' then 'deleted' end, 'not saved, since ' || skipped,
          case when is_unsure then 'perhaps by someone else' end
        ), '') || ')', '') as named
      from crowded
    ), rest as (
      select count(*) as files,
        case when min(folder) = max(folder) then min(folder) when min(top) = max(top) then min(top) end as folder
      from listed where not is_named
    )
    select opening || ' ' || string_agg(named, ', ' order by skipped is null, path collate "C") || coalesce((
      select format(' and %s more', files) || case when r.folder ~ '^[^[:cntrl:]]+$' then ' in ' || r.folder else '' end
      from rest r where files > 0
    ), '') || '.'
    from listed where is_named
  );
end $$;

comment on function kernel.tell_changes is 'One line on which files some checkpoints changed, or null if none did.';

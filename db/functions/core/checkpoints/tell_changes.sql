create or replace function kernel.tell_changes(checkpoints bigint[])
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
    ), listed as (
      select row_number() over (order by skipped is null, path collate "C") as place,
        case when path ~ '[[:cntrl:],]' then to_json(path)::text else path end || coalesce(' (' || nullif(concat_ws(
          '; ', case kind when 'added' then 'new' when 'deleted' then 'deleted' end, 'not saved, since ' || skipped,
          case when is_unsure then 'perhaps by someone else' end
        ), '') || ')', '') as named
      from net where kind is not null and skipped is distinct from 'it is ignored'
    )
    select 'Changed ' || string_agg(named, ', ' order by place) filter (where place <= 8)
      || case when count(*) > 8 then format(' and %s more', count(*) - 8) else '' end || '.'
    from listed
  );
end $$;

comment on function kernel.tell_changes is 'One line on which files some checkpoints changed, or null if none did.';

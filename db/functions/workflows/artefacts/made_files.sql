create or replace function kj.made_files(context text, only_name text default null)
returns table (
  id bigint, path text, folder text, mode integer, hash text, size bigint, is_own boolean, is_unsure boolean,
  made_by text, ask_id uuid, made_at timestamptz, changed_by text
)
language plpgsql stable security definer set search_path = '' set jit = off
as $$
declare
  target bigint := kernel.find_context(context);
begin
  return query
  select f.id, f.path, f.folder, (f.after).mode, (f.after).hash, o.size, f.is_own,
    f.is_unsure or coalesce(origin.is_unsure, false), maker.label::text, coalesce(origin.ask_id, f.ask_id),
    f.closed_at, later.label::text
  from (
    select distinct on (f.path) f.*, h.is_own
    from kernel.history_of(target) h join kernel.path_changes f on f.checkpoint_id = (h.checkpoint).id
    where f.cause in ('tool', 'call', 'job', 'apply') and f.undone_at is null and not f.is_imported
      and (only_name is null or right(f.path, length(only_name) + 1) = '/' || only_name)
    order by f.path, f.id desc
  ) f
  -- A file that was brought back from a worktree was made there.
  left join lateral (
    select g.ask_id, g.context_id, g.is_unsure from kernel.path_changes g
    where f.cause = 'apply' and g.context_id = f.other_context_id and (g.after).hash = (f.after).hash
      and g.cause in ('tool', 'call', 'job')
    order by kernel.relative_path(g.path, g.folder) = kernel.relative_path(f.path, f.folder) desc, g.id desc limit 1
  ) origin on true
  join kernel.context maker on maker.id = coalesce(origin.context_id, f.context_id)
  left join kernel.object o on o.hash = (f.after).hash collate "C"
  left join lateral (
    select c.label from kernel.last_change(f.path) l join kernel.context c on c.id = l.context_id where l.id > f.id
  ) later on true
  order by f.id;
end $$;

comment on function kj.made_files is
  'The last change that a context, its children or its forebears made to each path, unless it was undone. `mode` is '
  'null where that deleted it. `changed_by` is the context that has changed it since, if one has.';

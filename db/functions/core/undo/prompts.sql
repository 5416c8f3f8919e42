create or replace function kj.prompts(context text)
returns table (block bigint, turn bigint, version bigint, created_at timestamptz, content text, files text[])
language plpgsql stable security definer set search_path = '' set jit = off
as $$
declare
  target bigint := kernel.find_context(context);
begin
  return query
  with changed as (
    select (h.checkpoint).prompt_id, array_agg(distinct kernel.relative_path(f.path, f.folder) collate "C") as files
    from kernel.history_of(target) h join kernel.path_changes f on f.checkpoint_id = (h.checkpoint).id
    where f.cause in ('tool', 'call', 'job', 'apply') and kernel.change_kind(f.before, f.after) is not null
      and 'it is ignored' is distinct from coalesce((f.before).skipped, (f.after).skipped)
    group by 1
  )
  select b.id, t.id, coalesce(t.start_version, r.born_version - 1), b.created_at, kernel.content(r::kernel.revision),
    coalesce(c.files collate "default", '{}')
  from kernel.revisions(target) r
  join kernel.block b on b.id = r.block_id
  left join kernel.turn t on t.id = (r.detail ->> 'turn')::bigint
  left join changed c on c.prompt_id = b.id
  where (b.role, b.kind) = ('user', 'text')
  order by r.position;
end $$;

comment on function kj.prompts is
  'What people have said in a context, in order: the turn that each began, the version before it, and the files that '
  'were changed in answer to it.';

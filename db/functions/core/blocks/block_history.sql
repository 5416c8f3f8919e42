create or replace function kj.block_history(context text, block bigint)
returns setof kj.revision
language plpgsql stable security definer set search_path = ''
as $$
declare
  target bigint := kernel.find_context(context);
  wanted bigint := (kernel.find_revision(target, block)).block_id;
begin
  return query
  select r.version, r.change::text, (select c.name from kernel.character c where c.id = r.editor_id), r.status::text,
    r.excluded, kernel.content(r, r.version), r.created_at
  from kernel.lineage(target, null, 0) l
  join kernel.revision r on r.block_id = wanted and r.context_id = l.context_id and r.version <= l.upto
  order by r.version;
end $$;

comment on function kj.block_history is 'Every revision of a block that a context sees, oldest first.';

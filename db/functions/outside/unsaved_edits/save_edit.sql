create or replace function kj.save_edit(edit text, force boolean default false, file_hash text default null)
returns kj.revised
language plpgsql security definer set search_path = ''
as $$
declare
  work kj.unsaved_edit := kj.unsaved_edit(edit);
  -- Locked in a statement of its own, so that the text is read after any wait, and stays until the write.
  target bigint := case when work.block_id is not null then kernel.lock_context(work.context_id::text) end;
  present text := file_hash;
begin
  if work.block_id is not null then
    present := encode(sha256(convert_to(kernel.content(kernel.settled_revision(target, work.block_id)), 'UTF8')), 'hex');
  end if;
  if work.content is not null and present is distinct from work.base_hash and force is not true then
    raise '% has changed since you opened it', coalesce(work.path, 'block ' || work.block_id) using errcode = 'KJT03',
      hint = 'your work is kept: `kj unsaved diff` compares the two, and `kj edit` with --force saves over it';
  elsif work.block_id is null then
    return null;
  end if;
  perform kj.drop_edit(work.id::text);
  if work.content is null then
    return null;
  end if;
  return kj.edit_block(work.context_id::text, work.block_id, convert_from(work.content, 'UTF8'));
end $$;

comment on function kj.save_edit is
  'Save an edit to its block and forget it, unless the text has changed since it was opened. For a file, make that '
  'check against the hash that it has now; the caller then writes the file and drops the edit.';

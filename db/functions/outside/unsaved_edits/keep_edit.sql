create or replace function kj.keep_edit(
  id uuid, content bytea, base_hash text, context text default null, block bigint default null,
  host text default null, path text default null, replaces uuid default null
)
returns void
language plpgsql security definer set search_path = ''
as $$
declare
  me integer := kernel.actor();
  -- It takes no lock on the context, so work is kept even while a transaction holds that.
  target bigint := case when context is not null then kernel.find_context(context) end;
begin
  if (num_nonnulls(context, block), num_nonnulls(host, path)) not in ((2, 0), (0, 2)) then
    raise 'an edit is of one block or of one file'
      using errcode = 'KJT02', hint = 'give either a context and a block, or a host and a path';
  end if;
  perform kernel.find_revision(target, block) where block is not null;
  -- Whoever still has the replaced one open only makes its row again, so two sittings never overwrite each other.
  delete from kernel.unsaved_edit e where e.id = replaces and e.character_id = me;
  insert into kernel.unsaved_edit as e values (id, me, target, block, host, path, base_hash, kernel.now(), content)
  on conflict on constraint unsaved_edit_pkey do update set content = excluded.content, updated_at = excluded.updated_at
  where e.character_id = me;
  -- Refuses an id that is someone else's.
  perform kj.unsaved_edit(id::text) where not found;
end $$;

comment on function kj.keep_edit is
  'Keep work on a block or a file, under an id that the caller makes up, with the hash of what was opened.';

create or replace function kernel.revise_block(
  target bigint, block bigint, editor integer, new_content text default null,
  new_status kernel.block_status default null, new_position text default null, new_excluded boolean default null,
  more_detail jsonb default null
)
returns void
language plpgsql
as $$
declare
  r kernel.revision := kernel.find_revision(target, block);
  old_content text;
begin
  r.change := 'updated';
  r.known_length := 0;
  if new_content is not null or r.status = 'running' then
    old_content := case r.context_id when target then kernel.content(r) else kernel.content_seen(target, r) end;
    new_content := coalesce(new_content, old_content);
    if not starts_with(new_content, old_content) then
      r.change := 'replaced';
    elsif new_content <> old_content then
      r.change := 'appended';
      r.known_length := length(old_content);
    end if;
    -- Streamed text moves into a body here, so that nothing but a running block depends on deltas.
    -- A tool call runs with nothing streamed into it, and keeps the body that it has.
    if r.change <> 'updated' or r.status = 'running' and octet_length(new_content) is distinct from (
      select octet_length(y.content) from kernel.body y where y.id = r.body_id
    ) then
      r.body_id := kernel.store_body(new_content);
    end if;
  end if;

  r.context_id := target;
  r.version := kernel.next_version(target);
  r.created_at := kernel.now();
  r.editor_id := editor;
  r.status := coalesce(new_status, r.status);
  r.position := coalesce(new_position, r.position);
  r.excluded := coalesce(new_excluded, r.excluded);
  r.detail := nullif(coalesce(r.detail, '{}') || coalesce(more_detail, '{}'), '{}');
  insert into kernel.revision values (r.*);
end $$;

comment on function kernel.revise_block is
  'Add a revision to a block of a locked context. Null arguments keep what was there.';

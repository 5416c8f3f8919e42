create or replace function kj.save_draft(context text, content text, expected_version bigint default null)
returns kj.draft
language plpgsql security definer set search_path = ''
as $$
declare
  -- It takes no lock on the context, so typing never waits for a writer, and works in an archived context.
  held kernel.draft := kernel.lock_draft(kernel.find_context(context), expected_version);
begin
  if held.content <> kernel.require_content(content) then
    update kernel.draft d set content = save_draft.content, version = d.version + 1, updated_at = kernel.now()
    where d.character_id = held.character_id and d.context_id = held.context_id;
  end if;
  return kj.draft(context);
end $$;

comment on function kj.save_draft is 'Replace the caller''s draft in a context. Empty content discards it.';

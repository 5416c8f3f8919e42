create or replace function kj.edit_block(context text, block bigint, content text, expected_version bigint default null)
returns kj.revised
language plpgsql security definer set search_path = ''
as $$
declare
  target bigint := kernel.lock_context(context);
begin
  if kernel.content(kernel.settled_revision(target, block, expected_version)) <> kernel.require_content(content) then
    perform kernel.revise_block(target, block, kernel.actor(), content);
  end if;
  return kernel.describe_revised(target, block);
end $$;

comment on function kj.edit_block is
  'Replace a block''s text. With an expected version, refuse if it has changed since then.';

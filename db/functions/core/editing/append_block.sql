create or replace function kj.append_block(context text, block bigint, content text)
returns kj.revised
language plpgsql security definer set search_path = ''
as $$
declare
  target bigint := kernel.lock_context(context);
begin
  return kj.edit_block(context, block, kernel.content(kernel.find_revision(target, block)) || content);
end $$;

comment on function kj.append_block is 'Add text to the end of a block.';

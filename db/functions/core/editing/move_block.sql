create or replace function kj.move_block(
  context text, block bigint, after bigint default null, before bigint default null
)
returns kj.revised
language plpgsql security definer set search_path = ''
as $$
declare
  target bigint := kernel.lock_context(context);
begin
  perform kernel.settled_revision(target, block);
  perform kernel.revise_block(target, block, kernel.actor(), new_position => kernel.key_beside(target, after, before));
  return kernel.describe_revised(target, block);
end $$;

comment on function kj.move_block is
  'Move a block directly after one block or before another; with neither, to the end.';

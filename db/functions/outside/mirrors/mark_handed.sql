create or replace function kj.mark_handed(context text, block bigint)
returns void
language plpgsql security definer set search_path = ''
as $$
declare
  target bigint := kernel.lock_import(context);
begin
  insert into kernel.mirror as m values (target, (kernel.find_revision(target, block)).block_id)
  on conflict (context_id) do update set handed_block_id = greatest(m.handed_block_id, excluded.handed_block_id);
end $$;

comment on function kj.mark_handed is 'Record that a mirrored program has been given the drift up to this block.';

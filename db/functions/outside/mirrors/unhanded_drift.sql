create or replace function kj.unhanded_drift(context text)
returns setof kj.block
language plpgsql stable security definer set search_path = ''
as $$
declare
  target bigint := kernel.find_context(context);
  handed bigint := coalesce((select m.handed_block_id from kernel.mirror m where m.context_id = target), 0);
begin
  return query
  select b.* from kernel.describe_blocks(target, array(
    select kernel.find_revision(target, d.block_id) from kernel.drift d
    where d.target_id = target and d.state = 'delivered' and d.block_id > handed
  )) b
  where not b.excluded order by b.id;
end $$;

comment on function kj.unhanded_drift is
  'The drift in a mirrored context that its program has not been given, in the order that it arrived.';

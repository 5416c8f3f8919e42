create or replace function kj.delete_context(context text, subtree boolean default false, dry_run boolean default false)
returns kj.deletion
language plpgsql security definer set search_path = '' set jit = off set plan_cache_mode = force_custom_plan
as $$
declare
  target bigint;
  doomed bigint[];
  obstacle record;
begin
  perform kernel.require_operator('delete a context');
  target := kernel.find_context(context);
  doomed := kernel.with_helpers(
    case when subtree then array(select id from kernel.descendants(target)) else array[target] end
  );
  perform kernel.lock_for_deletion(doomed);
  perform kernel.refuse_deleted(id) from unnest(target || doomed) id;
  select c.label, o.* into obstacle from kernel.obstacles(doomed) o join kernel.context c on c.id = o.context_id
  order by c.id limit 1;
  if found then
    raise '% %, so nothing was deleted', to_json(obstacle.label), obstacle.reason
      using errcode = 'KJO12', hint = obstacle.way_out;
  end if;
  return kernel.carry_out_deletion(doomed, dry_run);
end $$;

comment on function kj.delete_context is
  'As a person, delete a context for good, or with `subtree` all below it too: its blocks, checkpoints, index entries '
  'and the objects that only it held. Its forks stay whole, and its spending and asks stay on record.';

create or replace function kj.move_context(context text, parent text)
returns kj.contexts
language plpgsql security definer set search_path = ''
as $$
declare
  target bigint := kernel.lock_context(context, even_archived => true);
  new_parent bigint := case when parent is not null then kernel.find_context(parent) end;
begin
  -- Without this, moving A under B and B under A at once would each find no cycle.
  perform kernel.lock_forest();
  if target in (
    with recursive above (id) as (
      select new_parent union select c.parent_id from above join kernel.context c using (id)
    )
    select id from above
  ) then
    raise 'a context cannot be moved under itself or its own descendant'
      using errcode = 'KJ312', hint = 'move the descendant out first; `kj context list --tree` shows the forest';
  end if;
  update kernel.context c set parent_id = new_parent where c.id = target;
  return kernel.record_change(target, 'moved');
end $$;

comment on function kj.move_context is
  'Put a context under another parent, or with null at the top. Its blocks do not change.';

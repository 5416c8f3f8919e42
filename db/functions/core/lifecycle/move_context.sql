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
  if target in (select kernel.ancestry(new_parent)) then
    raise 'a context cannot be moved under itself or its own descendant'
      using errcode = 'KJ312', hint = 'move the descendant out first; `kj context list --tree` shows the forest';
  elsif exists (
    select from kernel.budget
    where context_id <> target and context_id in (select kernel.ancestry(target) except select kernel.ancestry(new_parent))
  ) then
    perform kernel.require_operator('move a context out from under a budget');
  end if;
  update kernel.context c set parent_id = new_parent where c.id = target;
  return kernel.record_change(target, 'moved');
end $$;

comment on function kj.move_context is
  'Put a context under another parent, or with null at the top. Its blocks do not change.';

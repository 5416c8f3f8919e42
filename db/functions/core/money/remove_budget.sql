create or replace function kj.remove_budget(context text)
returns kj.budgets
language plpgsql security definer set search_path = ''
as $$
declare
  target bigint := kernel.lock_context(context, even_archived => true);
  removed kj.budgets := kernel.describe_budget(target);
begin
  perform kernel.require_operator('remove a budget');
  delete from kernel.budget where context_id = target;
  if not found then
    raise '% has no budget of its own', to_json(context) using errcode = 'KJC11', hint = 'see `kj budget list`';
  end if;
  return removed;
end $$;

comment on function kj.remove_budget is 'Lift a context''s own budget. Any above it still hold.';

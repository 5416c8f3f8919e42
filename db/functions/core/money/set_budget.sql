create or replace function kj.set_budget(
  context text, tokens bigint default null, money numeric default null, reset boolean default false
)
returns kj.budgets
language plpgsql security definer set search_path = ''
as $$
declare
  target bigint := kernel.lock_context(context, even_archived => true);
  old kernel.budget;
begin
  select * into old from kernel.budget where context_id = target for no key update;
  if num_nonnulls(tokens, money, old.context_id) = 0 or tokens < 0 or money not between 0 and 1e12 then
    raise 'a budget is a number of tokens or of dollars, and is never negative'
      using errcode = 'KJC10', hint = 'give --tokens, --money or both';
  elsif tokens > old.tokens or money > old.money or reset then
    perform kernel.require_operator('raise a budget');
  end if;

  if old.context_id is null then
    insert into kernel.budget values (target, tokens, money, 0, 0, kernel.actor(), kernel.now());
  else
    update kernel.budget b
    set tokens = coalesce(set_budget.tokens, b.tokens), money = coalesce(set_budget.money, b.money),
      setter_id = kernel.actor()
    where b.context_id = target;
  end if;
  if reset then
    delete from kernel.hold where context_id = target and is_settled;
    update kernel.budget set spent_tokens = 0, spent_money = 0, since = kernel.now() where context_id = target;
  end if;
  return kernel.describe_budget(target);
end $$;

comment on function kj.set_budget is
  'Limit what a context and all below it spend from now on. Changing a limit keeps what was spent, unless it is reset.';

create or replace function kernel.describe_budget(target bigint)
returns kj.budgets
language plpgsql stable
as $$
begin
  return (select v from kj.budgets v join kernel.context c on c.uid = v.context_id where c.id = target);
end $$;

comment on function kernel.describe_budget is 'The public row of a context''s own budget, or null.';

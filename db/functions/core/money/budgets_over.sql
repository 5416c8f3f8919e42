create or replace function kj.budgets_over(context text)
returns setof kj.budgets
language sql stable security definer set search_path = ''
as $$
  select v.* from kernel.ancestry(kernel.find_context(budgets_over.context)) with ordinality above (id, height)
  join kernel.context c using (id)
  join kj.budgets v on v.context_id = c.uid
  order by above.height
$$;

comment on function kj.budgets_over is 'The budgets that a context''s calls count against, nearest first.';

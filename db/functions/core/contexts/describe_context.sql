create or replace function kernel.describe_context(target bigint)
returns kj.contexts
-- The view takes far longer to plan than to read, and its plan is the same for every context.
language plpgsql stable set plan_cache_mode = force_generic_plan
as $$
begin
  return (select v from kj.contexts v where v.id = (select c.uid from kernel.context c where c.id = target));
end $$;

comment on function kernel.describe_context is 'The public row of a context.';

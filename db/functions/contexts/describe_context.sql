create or replace function kernel.describe_context(target bigint)
returns kj.contexts
language plpgsql stable
as $$
begin
  return (select v from kj.contexts v where v.id = (select c.uid from kernel.context c where c.id = target));
end $$;

comment on function kernel.describe_context is 'The public row of a context.';

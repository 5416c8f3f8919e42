create or replace function kernel.max_steps(role text)
returns integer
language plpgsql stable security definer set search_path = ''
as $$
begin
  return coalesce((select c.max_steps from kernel.cast c where c.role = max_steps.role), 500);
end $$;

comment on function kernel.max_steps is 'How many model calls one turn of a role may make.';

grant execute on function kernel.max_steps to public;

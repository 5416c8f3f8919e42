create or replace function kernel.actor()
returns integer
language plpgsql stable
as $$
begin
  return kernel.require_active(kernel.caller());
end $$;

comment on function kernel.actor is 'The character making this call.';

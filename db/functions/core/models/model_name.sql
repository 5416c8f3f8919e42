create or replace function kernel.model_name(wanted_backend integer, model text)
returns text
language plpgsql stable security definer set search_path = ''
as $$
begin
  return coalesce((select b.name || '/' from kernel.backend b where b.id = wanted_backend), '') || model;
end $$;

comment on function kernel.model_name is 'A choice of model as it is typed: BACKEND/MODEL, or an alias.';

grant execute on function kernel.model_name to public;

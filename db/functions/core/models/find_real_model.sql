create or replace function kernel.find_real_model(ref text, out backend_id integer, out model text)
language sql
as $$
  select r.backend_id, r.model
  from kernel.find_model(coalesce(ref, '')) f, kernel.resolve_model(f.backend_id, f.model, null) r
$$;

comment on function kernel.find_real_model is 'The backend and model that BACKEND/MODEL, or an alias, stands for now.';

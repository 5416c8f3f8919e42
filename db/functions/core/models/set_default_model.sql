create or replace function kj.set_default_model(model text)
returns setof kj.backends
language plpgsql security definer set search_path = ''
as $$
begin
  perform kernel.actor();
  update kernel.setting set (default_backend_id, default_model) = (select * from kernel.find_model(model));
  return query select * from kj.backends where default_model is not null;
end $$;

comment on function kj.set_default_model is
  'Choose the BACKEND/MODEL for contexts that name none, or null for no default.';

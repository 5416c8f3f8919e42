create or replace function kj.check_models(models text[])
returns void
language plpgsql security definer set search_path = ''
as $$
begin
  perform kernel.find_model(model) from unnest(models) model;
end $$;

comment on function kj.check_models is
  'Raise unless each is an alias or a BACKEND/MODEL of a backend that exists. A try asks before it sets anything up.';

create or replace function kj.forget_model(model text)
returns kj.models
language plpgsql security definer set search_path = ''
as $$
declare
  named record := kernel.find_real_model(model);
  known kj.models := (select v from kj.models v where v.name = kernel.model_name(named.backend_id, named.model));
begin
  perform kernel.require_operator('describe a model');
  delete from kernel.model_fact f where (f.backend_id, f.model) = (named.backend_id, named.model);
  if not found then
    raise 'nothing is known of the model %', to_json(model) using errcode = 'KJC04', hint = 'see `kj model list`';
  end if;
  return known;
end $$;

comment on function kj.forget_model is 'Forget a model''s limits and prices. It can still be used.';

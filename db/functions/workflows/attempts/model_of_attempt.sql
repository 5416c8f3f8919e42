create or replace function kernel.model_of_attempt(source kernel.context, wanted text)
returns text
language plpgsql
as $$
declare
  name text;
begin
  if wanted is not null then
    select * into source.backend_id, source.model from kernel.find_model(wanted);
  end if;
  select kernel.model_name(r.backend_id, r.model) into name
  from kernel.resolve_model(source.backend_id, source.model, source.type) r;
  if name is null then
    raise 'no model is configured'
      using errcode = 'KJW22', hint = 'give --model BACKEND/MODEL, or choose one with `kj backend default`';
  end if;
  return name;
end $$;

comment on function kernel.model_of_attempt is 'The BACKEND/MODEL that would play an attempt, whatever alias names it.';

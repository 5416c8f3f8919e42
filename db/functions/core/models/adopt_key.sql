create or replace function kj.adopt_key(kind text, model text, base_url text default null)
returns boolean
language plpgsql security definer set search_path = ''
as $$
begin
  perform kernel.actor();
  -- The lock makes two first runs agree on which of them adopted the key.
  perform from kernel.setting where default_model is null for no key update;
  if not found then
    return false;
  end if;
  if not exists (select from kj.backends b where b.name = adopt_key.kind) then
    perform kj.set_backend(kind, kind, base_url, api_key_env => upper(kind) || '_API_KEY');
  end if;
  perform kj.set_default_model(kind || '/' || model);
  return true;
end $$;

comment on function kj.adopt_key is
  'If there is no default model, make this one the default, on a backend named for its kind and keyed by '
  'ANTHROPIC_API_KEY or OPENAI_API_KEY.';

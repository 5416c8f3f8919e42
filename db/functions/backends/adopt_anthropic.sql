create or replace function kj.adopt_anthropic(model text, base_url text default null)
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
  if not exists (select from kernel.backend where name = 'anthropic') then
    perform kj.set_backend('anthropic', 'anthropic', base_url, api_key_env => 'ANTHROPIC_API_KEY');
  end if;
  perform kj.set_default_model('anthropic/' || model);
  return true;
end $$;

comment on function kj.adopt_anthropic is
  'If there is no default model, make this one the default, keyed by ANTHROPIC_API_KEY.';

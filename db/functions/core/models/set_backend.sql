create or replace function kj.set_backend(
  name text, kind text, base_url text default null, api_key_env text default null,
  api_key_file text default null, script text default null, max_tokens integer default null,
  context_window integer default null, spare_keys text[] default null, fallback text default null
)
returns kj.backends
language plpgsql security definer set search_path = ''
as $$
declare
  kinds constant text[] := array['anthropic', 'openai', 'responses', 'scripted'];
  variable constant text := '^[A-Za-z_][A-Za-z0-9_]{0,63}$';
  -- Azure's version is the one query allowed, since any other may hold a key.
  address constant text := regexp_replace(base_url, '\?api-version=[A-Za-z0-9.-]{1,32}$', '');
  stored integer;
begin
  perform kernel.actor();
  -- No message repeats a key's variable or a URL: either may be a secret pasted in the wrong place.
  if name is null or name !~ '^[A-Za-z0-9][A-Za-z0-9_.-]{0,63}$' then
    raise '% cannot name a backend', to_json(name)
      using errcode = 'KJ201', hint = 'use up to 64 letters, digits, "-", "_" and "."';
  elsif kind is null or kind <> all (kinds) then
    raise '% is not a kind of backend', to_json(kind)
      using errcode = 'KJ202', hint = 'use one of: ' || array_to_string(kinds, ', ');
  elsif api_key_env !~ variable
    or exists (select from unnest(spare_keys) key where key is null or key !~ variable and key !~ '^/') then
    raise 'the key''s variable is not a variable''s name'
      using errcode = 'KJ203', hint = 'give a name such as ANTHROPIC_API_KEY, never the key itself';
  elsif api_key_env is not null and api_key_file is not null then
    raise 'a backend reads its first key from one place'
      using errcode = 'KJ204', hint = 'give either the variable or the file, and any others as spare keys';
  elsif cardinality(spare_keys) > 7 or cardinality(spare_keys) > 0 and coalesce(api_key_env, api_key_file) is null then
    raise 'a backend has one first key, and up to seven spare ones'
      using errcode = 'KJC01', hint = 'give the first with --api-key-env or --api-key-file';
  elsif address !~ '^https?://([A-Za-z0-9_.-]+|\[[0-9A-Fa-f:]+\])(:[0-9]{1,5})?(/[^?#[:space:][:cntrl:]]*)?$'
    or substring(address from '^https?://[^/]*:([0-9]{1,5})(?:/|$)')::integer > 65535 then
    raise 'the base URL is not a plain http or https address'
      using errcode = 'KJ205', hint = 'write it like http://127.0.0.1:8080, with no password, and no query but ?api-version=';
  elsif (kind = 'scripted') <> (script is not null) then
    raise 'a scripted backend needs a script, and no other kind takes one'
      using errcode = 'KJ206', hint = 'use --kind scripted together with --script FILE';
  end if;
  perform kernel.require_token_limits(max_tokens, context_window);

  insert into kernel.backend (
    name, kind, base_url, api_key_env, api_key_file, script, max_tokens, context_window, spare_keys
  ) values (
    name, kind, base_url, api_key_env, kernel.require_absolute(api_key_file), kernel.require_absolute(script),
    coalesce(max_tokens, 32000), coalesce(context_window, 200000), coalesce(spare_keys, '{}')
  )
  on conflict on constraint backend_names_are_unique do update
  set kind = excluded.kind, base_url = excluded.base_url, api_key_env = excluded.api_key_env,
    api_key_file = excluded.api_key_file, script = excluded.script, max_tokens = excluded.max_tokens,
    context_window = excluded.context_window, spare_keys = excluded.spare_keys, removed_at = null
  returning id into stored;
  -- Afterwards, so that a backend can fall back on another of its own models.
  update kernel.backend set (fallback_backend_id, fallback_model) = (select * from kernel.find_model(fallback))
  where id = stored;
  delete from kernel.cooldown where backend_id = stored;
  delete from kernel.model_fact where backend_id = stored and source <> 'operator';
  return (select v from kj.backends v where v.name = set_backend.name);
end $$;

comment on function kj.set_backend is
  'Create or replace a backend. It stores where its keys are kept, never a key: each spare is a variable or a path.';

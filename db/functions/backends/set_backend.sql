create or replace function kj.set_backend(
  name text, kind text, base_url text default null, api_key_env text default null,
  api_key_file text default null, script text default null, max_tokens integer default null,
  context_window integer default null
)
returns kj.backends
language plpgsql security definer set search_path = ''
as $$
begin
  perform kernel.actor();
  -- No message repeats a key's variable or a URL: either may be a secret pasted in the wrong place.
  if name is null or name !~ '^[A-Za-z0-9][A-Za-z0-9_.-]{0,63}$' then
    raise '% cannot name a backend', to_json(name)
      using errcode = 'KJ201', hint = 'use up to 64 letters, digits, "-", "_" and "."';
  elsif kind is null or kind not in ('anthropic', 'scripted') then
    raise '% is not a kind of backend', to_json(kind) using errcode = 'KJ202', hint = 'use anthropic or scripted';
  elsif api_key_env !~ '^[A-Za-z_][A-Za-z0-9_]{0,63}$' then
    raise 'the key''s variable is not a variable''s name'
      using errcode = 'KJ203', hint = 'give a name such as ANTHROPIC_API_KEY, never the key itself';
  elsif api_key_env is not null and api_key_file is not null then
    raise 'a backend reads its key from one place'
      using errcode = 'KJ204', hint = 'give either the variable or the file';
  elsif base_url !~ '^https?://([A-Za-z0-9_.-]+|\[[0-9A-Fa-f:]+\])(:[0-9]{1,5})?(/[^?#[:space:][:cntrl:]]*)?$'
    or substring(base_url from '^https?://[^/]*:([0-9]{1,5})(?:/|$)')::integer > 65535 then
    raise 'the base URL is not a plain http or https address'
      using errcode = 'KJ205', hint = 'write it like http://127.0.0.1:8080, with no password or query';
  elsif (kind = 'scripted') <> (script is not null) then
    raise 'a scripted backend needs a script, and no other kind takes one'
      using errcode = 'KJ206', hint = 'use --kind scripted together with --script FILE';
  elsif max_tokens < 1 or context_window not between 1000 and 100000000 then
    raise 'that limit on tokens is out of range'
      using errcode = 'KJ207', hint = 'give a reply 1 or more, and a window 1000 to 100000000';
  end if;

  insert into kernel.backend (name, kind, base_url, api_key_env, api_key_file, script, max_tokens, context_window)
  values (
    name, kind, base_url, api_key_env, kernel.require_absolute(api_key_file), kernel.require_absolute(script),
    coalesce(max_tokens, 32000), coalesce(context_window, 200000)
  )
  on conflict on constraint backend_names_are_unique do update
  set kind = excluded.kind, base_url = excluded.base_url, api_key_env = excluded.api_key_env,
    api_key_file = excluded.api_key_file, script = excluded.script, max_tokens = excluded.max_tokens,
    context_window = excluded.context_window;
  return (select v from kj.backends v where v.name = set_backend.name);
end $$;

comment on function kj.set_backend is 'Create or replace a backend. It stores where its key is kept, never the key.';

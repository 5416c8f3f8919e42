create or replace function kj.set_cast(
  role text, model text default null, effort text default null, max_tokens integer default null,
  max_steps integer default null, extra jsonb default null, line_tags boolean default null
)
returns kj.casts
language plpgsql security definer set search_path = ''
as $$
begin
  -- Or a model could recast the scorer that watches it, or lift its own limit on steps.
  perform kernel.require_operator('cast a role');
  perform kernel.find_type(role), kernel.require_token_limits(max_tokens, null);
  if effort not in ('none', 'minimal', 'low', 'medium', 'high', 'xhigh', 'max') then
    raise '% is not a level of effort', to_json(effort)
      using errcode = 'KJC07', hint = 'use none, minimal, low, medium, high, xhigh or max';
  elsif max_steps < 1 then
    raise 'a turn needs at least one step' using errcode = 'KJC08', hint = 'give --max-steps 1 or more';
  elsif jsonb_typeof(extra) <> 'object' or extra ?| array[
    'model', 'messages', 'input', 'system', 'instructions', 'tools', 'stream', 'n', 'max_tokens',
    'max_completion_tokens', 'max_output_tokens'
  ] then
    raise 'extra settings are a JSON object that leaves the model, messages, tools and token limit alone'
      using errcode = 'KJC09', hint = 'write them like {"temperature": 0.2}';
  end if;

  insert into kernel.cast as old (role, backend_id, model, max_tokens, max_steps, options, line_tags)
  select set_cast.role, f.backend_id, f.model, set_cast.max_tokens, set_cast.max_steps,
    jsonb_strip_nulls(jsonb_build_object('effort', effort))
      || case when extra is null then '{}' else jsonb_build_object('extra', extra) end,
    coalesce(set_cast.line_tags, false)
  from kernel.find_model(set_cast.model) f
  on conflict on constraint a_role_is_cast_once do update
  set backend_id = case when excluded.model is null then old.backend_id else excluded.backend_id end,
    model = coalesce(excluded.model, old.model), max_tokens = coalesce(excluded.max_tokens, old.max_tokens),
    max_steps = coalesce(excluded.max_steps, old.max_steps), options = old.options || excluded.options,
    line_tags = coalesce(set_cast.line_tags, old.line_tags);
  return (select v from kj.casts v where v.role = set_cast.role);
end $$;

comment on function kj.set_cast is
  'Say how a role is played, from every context''s next call on. Null keeps a setting.';

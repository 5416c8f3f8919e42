create or replace function kj.adopt_anthropic(model text, base_url text default null)
returns boolean
language sql security definer set search_path = ''
as $$ select kj.adopt_key('anthropic', model, base_url) $$;

comment on function kj.adopt_anthropic is
  'If there is no default model, make this one the default, keyed by ANTHROPIC_API_KEY.';

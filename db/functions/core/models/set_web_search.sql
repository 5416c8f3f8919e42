create or replace function kj.set_web_search(provider text)
returns setof kj.web_search
language plpgsql security definer set search_path = ''
as $$
declare
  is_address boolean := provider ~* '^\w+://';
  chosen_backend integer;
  chosen_model text;
begin
  -- Or a model could send the queries that a rule allows to a server of its choice.
  perform kernel.require_operator('choose where web searches go');
  if not is_address then
    select * into chosen_backend, chosen_model from kernel.find_real_model(provider);
  end if;
  if is_address and provider !~* '^https?://[^/?#@\s]+(/[^?#\s]*)?$' then
    raise 'that is not a plain http or https address'
      using errcode = 'KJC30', hint = 'give the SearXNG server''s address with no password or query, as in http://localhost:8888';
  elsif exists (select from kernel.backend b where b.id = chosen_backend and b.kind not in ('anthropic', 'responses')) then
    raise 'the protocol of % has no web search', to_json(provider)
      using errcode = 'KJC31', hint = 'use a backend of the kind anthropic or responses, or a SearXNG server';
  end if;
  update kernel.setting
  set searxng_url = case when is_address then regexp_replace(provider, '(?<!/)(/search)?/*$', '') end,
    search_backend_id = chosen_backend, search_model = chosen_model;
  return query select * from kj.web_search;
end $$;

comment on function kj.set_web_search is
  'Send web searches to a SearXNG server''s address, or to the service behind BACKEND/MODEL. Null turns them off.';

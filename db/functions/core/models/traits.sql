create or replace function kernel.traits(wanted_backend integer, wanted_model text)
returns table (backend_id integer, backend text, kind text, max_tokens integer, context_window integer, options jsonb)
language plpgsql stable security definer set search_path = '' rows 1
as $$
#variable_conflict use_column
begin
  return query
  select b.id, b.name,
    -- OpenAI's own service lets its reasoning models use tools only through the Responses API.
    case when b.kind = 'openai' and coalesce(b.base_url ~ '^https://([a-z]+\.)?api\.openai\.com(/|$)', true)
      then 'responses' else b.kind end,
    coalesce(m.max_tokens, b.max_tokens), coalesce(m.context_window, b.context_window),
    case when not m.sees_images then '{"images": false}'::jsonb else '{}' end
  from kernel.backend b
  left join kernel.model m on (m.backend_id, m.model) = (b.id, wanted_model)
  where b.id = wanted_backend and b.removed_at is null;
end $$;

comment on function kernel.traits is 'The protocol and limits of one model, whatever role it plays.';

grant execute on function kernel.traits to public;

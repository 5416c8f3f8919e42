create or replace function kernel.cold_start(waiting bigint)
returns table (tokens integer, cost numeric)
language plpgsql stable security definer set search_path = '' rows 1
as $$
#variable_conflict use_column
begin
  return query
  select kernel.tokens(m), kernel.price(v.backend_id, v.model, 0, kernel.tokens(m), 0, 0)
  from kernel.turn t
  join kernel.model_call m on m.id = t.model_call_id
  join kernel.conversation v on v.id = m.conversation_id
  where t.id = waiting and m.input_tokens is not null and m.started_at < kernel.now() - kernel.cache_life();
end $$;

comment on function kernel.cold_start is
  'What a waiting turn will have to send afresh, and its cost. No row while the prompt cache is warm.';

grant execute on function kernel.cold_start to public;

create or replace function kernel.cost(call kernel.model_call)
returns numeric
language plpgsql stable
as $$
begin
  return (
    select kernel.price(
      v.backend_id, v.model, call.input_tokens, call.cache_write_tokens, call.cache_read_tokens, call.output_tokens
    )
    from kernel.conversation v where v.id = call.conversation_id
  );
end $$;

comment on function kernel.cost is 'What a call costs at today''s prices. Null if they, or its usage, are unknown.';

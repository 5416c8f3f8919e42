create or replace function kernel.tokens(call kernel.model_call)
returns integer
language sql immutable
as $$
  select coalesce(call.input_tokens, 0) + coalesce(call.cache_write_tokens, 0) + coalesce(call.cache_read_tokens, 0)
    + coalesce(call.output_tokens, 0)
$$;

comment on function kernel.tokens is 'How much of the window a call and its reply took.';

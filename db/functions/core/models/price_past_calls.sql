create or replace function kernel.price_past_calls(wanted_backend integer, wanted text)
returns void
language sql
as $$
  update kernel.model_call c set cost = kernel.cost(c)
  from kernel.conversation v
  where v.id = c.conversation_id and (v.backend_id, v.model) = (wanted_backend, wanted)
    and c.cost is null and c.input_tokens is not null and c.output_tokens is not null
    and kernel.price(wanted_backend, wanted, 0, 0, 0, 0) is not null
$$;

comment on function kernel.price_past_calls is 'Give a cost to a model''s calls that had none. A known cost never changes.';

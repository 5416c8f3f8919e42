create or replace function kernel.room(
  tokens_left numeric, money_left numeric, input_tokens integer, input_cost numeric, token_cost numeric
)
returns numeric
language sql immutable
as $$
  select least(
    'infinity', tokens_left - input_tokens,
    case
      when money_left is null then null
      -- An unknown price could be any price.
      when token_cost is null or money_left < input_cost then -1
      else floor((money_left - input_cost) / nullif(token_cost, 0))
    end
  )
$$;

comment on function kernel.room is 'How many tokens of reply are left in a budget once a request is paid for.';

create or replace function kernel.preamble_weight(instructions text, tools text)
returns kernel.weight
language sql immutable
as $$
  -- Providers add instructions of their own on how to call tools.
  select (octet_length(instructions) + octet_length(tools) + case tools when '[]' then 0 else 1500 end, 0, 0, 0)
    ::kernel.weight
$$;

comment on function kernel.preamble_weight is 'How much a request holds before its first message.';

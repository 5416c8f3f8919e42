create or replace function kernel.price(
  wanted_backend integer, wanted text, input bigint, cache_write bigint, cache_read bigint, output bigint
)
returns numeric
language plpgsql stable
as $$
begin
  if exists (select from kernel.backend where id = wanted_backend and kind = 'scripted') then
    return 0;
  end if;
  return (
    select trim_scale(0.000001 * (
      input * input_price + coalesce(cache_write, 0) * cache_write_price + coalesce(cache_read, 0) * cache_read_price
        + output * output_price
    ))
    from kernel.model where (backend_id, model) = (wanted_backend, wanted)
  );
end $$;

comment on function kernel.price is 'What so many tokens of a model cost, in US dollars. Null is unknown.';

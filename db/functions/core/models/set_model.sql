create or replace function kj.set_model(
  model text, context_window integer default null, max_tokens integer default null, input_price numeric default null,
  output_price numeric default null, cache_write_price numeric default null, cache_read_price numeric default null,
  sees_images boolean default null
)
returns kj.models
language plpgsql security definer set search_path = ''
as $$
declare
  named record := kernel.find_real_model(model);
begin
  -- A price of nothing would lift every budget in money.
  perform kernel.require_operator('describe a model');
  perform kernel.require_token_limits(max_tokens, context_window);
  if (input_price is null) <> (output_price is null)
    or input_price is null and num_nonnulls(cache_write_price, cache_read_price) > 0
    or exists (
      select from unnest(array[input_price, output_price, cache_write_price, cache_read_price]) price
      where price not between 0 and 1000000
    ) then
    raise 'a price names both input and output, and is never negative'
      using errcode = 'KJC03', hint = 'give dollars for a million tokens, such as --input 3 --output 15';
  end if;

  insert into kernel.model_fact as old values (
    named.backend_id, named.model, 'operator', context_window, max_tokens, sees_images, input_price, cache_write_price,
    cache_read_price, output_price, kernel.now()
  )
  on conflict on constraint a_source_speaks_once do update
  set context_window = coalesce(excluded.context_window, old.context_window),
    max_tokens = coalesce(excluded.max_tokens, old.max_tokens),
    sees_images = coalesce(excluded.sees_images, old.sees_images),
    input_price = coalesce(excluded.input_price, old.input_price),
    cache_write_price = coalesce(excluded.cache_write_price, old.cache_write_price),
    cache_read_price = coalesce(excluded.cache_read_price, old.cache_read_price),
    output_price = coalesce(excluded.output_price, old.output_price), noted_at = excluded.noted_at;
  delete from kernel.model_fact f where (f.backend_id, f.model, f.source) = (named.backend_id, named.model, 'refusal');
  perform kernel.price_past_calls(named.backend_id, named.model);
  return (select v from kj.models v where v.name = kernel.model_name(named.backend_id, named.model));
end $$;

comment on function kj.set_model is
  'Say what a model holds and costs, in US dollars for a million tokens. Null keeps a setting. Past calls whose cost '
  'was unknown are priced too.';

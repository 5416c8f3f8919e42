create or replace view kernel.model as
select b.id as backend_id, named.model,
  -- The catalogue and the server only ever narrow a limit, since a wider one costs more on every call.
  least(
    refused.context_window,
    coalesce(said.context_window, least(served.context_window, listed.context_window, b.context_window))
  ) as context_window,
  least(refused.max_tokens, coalesce(said.max_tokens, least(served.max_tokens, listed.max_tokens, b.max_tokens)))
    as max_tokens,
  refused.most_images is distinct from 0 and coalesce(said.sees_images, served.sees_images, listed.sees_images, true)
    as sees_images,
  priced.input_price, coalesce(priced.cache_write_price, priced.input_price) as cache_write_price,
  coalesce(priced.cache_read_price, priced.input_price) as cache_read_price, priced.output_price,
  priced.source as priced_by
from (
  select distinct backend_id, model from kernel.model_fact
  where source <> 'server' or num_nonnulls(context_window, max_tokens, sees_images, input_price) > 0
) named
join kernel.backend b on b.id = named.backend_id
left join kernel.model_fact said on (said.backend_id, said.model, said.source) = (b.id, named.model, 'operator')
left join kernel.model_fact served on (served.backend_id, served.model, served.source) = (b.id, named.model, 'server')
left join kernel.model_fact listed on (listed.backend_id, listed.model, listed.source) = (b.id, named.model, 'catalogue')
left join kernel.model_fact refused
  on (refused.backend_id, refused.model, refused.source) = (b.id, named.model, 'refusal')
left join kernel.model_fact priced on (priced.backend_id, priced.model) = (b.id, named.model)
  and priced.source = case
    when said.input_price is not null then 'operator'
    when listed.input_price is not null then 'catalogue'
    when served.input_price is not null then 'server'
  end;

comment on view kernel.model is
  'What is known of each model. The operator''s word comes before its server''s and the catalogue''s, and a '
  'refusal narrows them all.';

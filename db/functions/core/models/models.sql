create or replace view kj.models as
select b.name || '/' || m.model as name, m.context_window, m.max_tokens, m.sees_images, m.input_price,
  m.cache_write_price, m.cache_read_price, m.output_price, m.priced_by
from kernel.model m
join kernel.backend b on b.id = m.backend_id;

comment on view kj.models is
  'The models that something is known of. Prices are US dollars for a million tokens, and null is unknown.';

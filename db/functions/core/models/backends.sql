create or replace view kj.backends as
select b.name, b.kind, b.base_url, b.api_key_env, b.api_key_file, b.script, b.max_tokens,
  (select d.model from kernel.resolve_model(null, null, null) d where d.backend_id = b.id) as default_model,
  b.context_window, b.spare_keys, kernel.model_name(b.fallback_backend_id, b.fallback_model) as fallback,
  array(
    select distinct c.key from kernel.cooldown c where c.backend_id = b.id and c.until > to_timestamp(kj.database_time())
  ) as cooling_keys
from kernel.backend b
where b.removed_at is null;

comment on view kj.backends is
  'Model endpoints. `default_model` is set on the one that plays contexts with no model of their own.';

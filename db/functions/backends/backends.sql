create or replace view kj.backends as
select b.name, b.kind, b.base_url, b.api_key_env, b.api_key_file, b.script, b.max_tokens, s.default_model,
  b.context_window
from kernel.backend b
left join kernel.setting s on s.default_backend_id = b.id;

comment on view kj.backends is
  'Model endpoints. `default_model` is set on the one that plays contexts with no model of their own.';

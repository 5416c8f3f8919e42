create or replace view kernel.casting as
select c.id as context_id, b.id as backend_id, b.name as backend, b.kind, b.max_tokens, b.context_window,
  coalesce(c.model, s.default_model) as model
from kernel.context c
cross join kernel.setting s
join kernel.backend b on b.id = coalesce(c.backend_id, s.default_backend_id);

comment on view kernel.casting is
  'The model that plays each context: its own, else the default. No row if there is neither.';

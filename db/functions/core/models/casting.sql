create or replace view kernel.casting as
select c.id as context_id, p.backend_id, p.backend collate "C" as backend, p.kind,
  coalesce(role.max_tokens, least(p.max_tokens, hurry.max_tokens)) as max_tokens, p.context_window, r.model, r.source,
  r.alias, coalesce(hurry.options, '{}') || coalesce(role.options, '{}') || p.options as options
from kernel.context c
cross join kernel.resolve_model(c.backend_id, c.model, c.type) r
cross join kernel.traits(r.backend_id, r.model) p
-- Settings that were cast with a model belong to that model.
left join kernel.cast role on role.role = c.type and (r.source = 'cast' or role.model is null)
left join kernel.hurry(c.type, role.options, c.is_hurried) hurry on true;

comment on view kernel.casting is 'The model that plays each context, with its limits. No row if there is none.';

create or replace view kj.casts as
select t.name as role, kernel.model_name(r.backend_id, r.model) as model, r.source, r.alias,
  case when hurry.options is null then c.options ->> 'effort' else 'none' end as effort,
  coalesce(c.max_tokens, hurry.max_tokens) as max_tokens, kernel.max_steps(t.name) as max_steps, c.options -> 'extra' as extra,
  coalesce(c.line_tags, false) as line_tags
from kernel.context_type t
left join kernel.cast c on c.role = t.name
left join kernel.hurry(t.name, c.options) hurry on true
left join kernel.resolve_model(null, null, t.name) r on true;

comment on view kj.casts is
  'Each role, which is a context type, and the model that plays it where a context names none. `source` is cast or '
  'default.';

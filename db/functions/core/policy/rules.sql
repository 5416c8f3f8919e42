create or replace view kj.rules as
select r.id, r.scope, c.label as context, r.cwd, r.tool, r.source, r.prefix, r.ask_id, learner.name as learned_by,
  r.created_at, forgetter.name as forgotten_by, f.created_at as forgotten_at,
  kernel.describe_rule(r.scope, c.label, r.cwd, r.tool, r.prefix, r.reach) as allows, r.reach
from kernel.rule r
left join kernel.context c on c.id = r.context_id
left join kernel.decision d on d.ask_id = r.ask_id
left join kernel.character learner on learner.id = d.decider_id
left join kernel.forgotten_rule f on f.rule_id = r.id
left join kernel.character forgetter on forgetter.id = f.character_id;

comment on view kj.rules is
  'Every remembered approval, of an exact `source` or of a `prefix`, what it `allows` in words, and when it was '
  'forgotten. Its `reach` is host if it opens a host, inside or outside if it was given for that side of a sandbox, '
  'and otherwise null.';

create or replace view kj.evidence as
select e.id, c.label as context, c.uid as context_id, e.name, e.kind,
  row_number() over (partition by e.context_id, e.name order by e.id) as attempt,
  p.name as performer, e.model, e.commit, e.is_dirty, e.command, e.ask_id, e.block_id, e.started_at,
  coalesce(e.ended_at, o.created_at) as ended_at, e.exit_code, e.hash, e.seconds
from kernel.evidence e
join kernel.context c on c.id = e.context_id
join kernel.character p on p.id = e.performer_id
left join kernel.outcome o on o.ask_id = e.ask_id;

comment on view kj.evidence is
  'Each logged command and recorded desktop: who made it, with which model, at which commit. `hash` is the stored '
  'output or video.';

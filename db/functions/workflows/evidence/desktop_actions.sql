create or replace view kj.desktop_actions as
select a.id, a.evidence_id, p.name as performer, a.action, a.detail,
  extract(epoch from a.created_at - e.started_at)::double precision as seconds
from kernel.desktop_action a
join kernel.evidence e on e.id = a.evidence_id
join kernel.character p on p.id = a.performer_id;

comment on view kj.desktop_actions is 'All that was done on each desktop, and how far into its video.';

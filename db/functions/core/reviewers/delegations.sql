create or replace view kj.delegations as
select d.id, director.name as director, reviewer.name as reviewer, grantor.name as granted_by,
  exists (select from kernel.delegated held where held.id = d.id) as in_force, d.created_at
from kernel.delegation d
join kernel.character director on director.id = d.director_id
join kernel.character grantor on grantor.id = d.grantor_id
left join kernel.character reviewer on reviewer.id = d.reviewer_id;

comment on view kj.delegations is
  'Every grant of review over a director''s contexts. A row with no reviewer is a revocation.';

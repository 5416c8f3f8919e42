create or replace view kernel.pending as
select a.id, t.context_id, a.performer_id, a.requester_id,
  coalesce(
    (select r.reviewer_id from kernel.referral r where r.ask_id = a.id order by r.id desc limit 1), a.reviewer_id
  ) as reviewer_id
from kernel.turn t, lateral (select * from kernel.ask a where a.id = t.ask_id offset 0) a
where t.ended_at is null;

comment on view kernel.pending is 'The asks that await an answer, each with its present reviewer.';

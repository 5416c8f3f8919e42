create or replace view kernel.player as
select c.id as chair_id, m.backend || '/' || m.model as model, coalesce(m.kind = 'scripted', false) as scripted,
  -- A second for the cue to travel, half for the jobs around the model call, and a quarter over its slowest of late.
  1.5 + 1.25 * coalesce(
    (select max(s) from unnest(c.seconds) s), case m.kind when 'scripted' then 0 else 4 end
  ) as lead_seconds,
  (select max(b.phrase) from kernel.booking b where b.chair_id = c.id) as booked_phrase
from kernel.chair c
left join kernel.casting m on m.context_id = c.context_id
where c.detached_at is null;

comment on view kernel.player is 'Who plays in each chair, and how long before a phrase sounds it must be booked.';

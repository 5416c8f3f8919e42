create or replace view kj.turns as
select t.id, c.label as context, c.uid as context_id, t.state::text, requester.name as requester,
  performer.name as performer,
  coalesce(t.ask_id, case when t.state = 'waiting' then kernel.first_ask_behind(t.id) end) as ask_id, t.error, t.hint, t.start_version, t.end_version, t.created_at, t.ended_at,
  t.is_over_budget, (
    select e.detail ->> 'changed' from kernel.event e where (e.context_id, e.version) = (t.context_id, t.end_version)
  ) as changed
from kernel.turn t
join kernel.context c on c.id = t.context_id
join kernel.character requester on requester.id = t.requester_id
join kernel.character performer on performer.id = t.performer_id;

comment on view kj.turns is
  'Every turn: queued, running or waiting, then completed, failed or cancelled. `ask_id` is the ask that it waits '
  'on, which may be a child''s. `changed` is the line on its files with which it ended.';

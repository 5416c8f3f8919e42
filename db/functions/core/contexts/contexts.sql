create or replace view kj.contexts as
select c.uid as id, c.label, h.version, c.type, parent.label as parent, performer.name as performer,
  creator.name as creator, m.backend || '/' || m.model as model, coalesce(m.kind = 'scripted', false) as scripted,
  c.cwd, latest.state::text as turn_state, c.created_at, h.active_at, parent.uid as parent_id, c.state,
  case when c.seat is not null then 'active' when c.id in (select context_id from kernel.recent) then 'recent'
    else 'horizon' end as placement,
  coalesce(c.seat, array_position(array(select context_id from kernel.recent), c.id) - 1) as seat,
  c.window_prefix, c.window_last, c.forked_version, c.sandbox, c.bindings,
  (select r.name from kernel.character r where r.id = c.reviewer_id) as explicit_reviewer, c.workspace,
  c.planning, c.janitor, (select g.sentence from kernel.gist g where g.context_id = c.id) as gist,
  coalesce((select g.keywords from kernel.gist g where g.context_id = c.id), '{}') as keywords,
  c.setup_version is not null as is_set_up
from kernel.context c
join kernel.head h on h.context_id = c.id
join kernel.character performer on performer.id = c.performer_id
join kernel.character creator on creator.id = c.creator_id
left join kernel.context parent on parent.id = c.parent_id and parent.deleted_at is null
left join kernel.casting m on m.context_id = c.id
left join lateral (select * from kernel.turn t where t.context_id = c.id order by t.id desc limit 1) latest on true
where c.deleted_at is null;

comment on view kj.contexts is
  'Every context, with the model that plays it and the state of its latest turn. `is_set_up` is false until the '
  '`create` step of its rc has first ended, so an rc file can tell that from a rebind.';

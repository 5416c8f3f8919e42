create or replace view kj.recent_writers as
with since as materialized (select to_timestamp(kj.database_time()) - interval '15 minutes' as cutoff)
select who.name as character, c.label as context, c.uid as context_id, wrote.wrote_at
from since, kernel.head h
join kernel.context c on c.id = h.context_id and c.state <> 'archived', lateral (
  -- Times rise with versions, so this reads back only as far as the cutoff, however long the context is.
  select r.editor_id, max(r.created_at) as wrote_at from kernel.revision r
  where r.context_id = c.id and r.version > greatest(c.forked_version, (
    select old.version from kernel.revision old where old.context_id = c.id and old.created_at <= since.cutoff
    order by old.version desc limit 1
  ))
  group by r.editor_id
) wrote
join kernel.character who on who.id = wrote.editor_id
where h.active_at > since.cutoff;

comment on view kj.recent_writers is
  'Who wrote in the last 15 minutes to each context that gained a block in them, whether attached or not.';

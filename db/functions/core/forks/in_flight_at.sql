create or replace function kernel.in_flight_at(target bigint, at_version bigint)
returns setof kernel.revision
language plpgsql stable
-- Without statistics the planner would fetch and sort every turn to find the newest.
set enable_seqscan = off set enable_bitmapscan = off set jit = off
as $$
declare
  latest record;
begin
  -- Only a turn has blocks in flight, so its start bounds the read, however long the context is.
  select t.start_version, coalesce(t.end_version > l.upto, true) as was_live into latest
  from kernel.lineage(target, at_version, 0) l, lateral (
    select * from kernel.turn t
    where t.context_id = l.context_id and t.start_version < l.upto order by t.id desc limit 1
  ) t
  limit 1;
  if latest.was_live then
    return query select * from kernel.revisions(target, at_version, latest.start_version) r
    where r.status not in ('done', 'error') order by r.position;
  end if;
end $$;

comment on function kernel.in_flight_at is 'The blocks that were unsettled at a version of a context.';

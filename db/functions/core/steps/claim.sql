create or replace function kj_worker.claim(worker uuid, lease interval, most integer, working bigint[] default '{}')
returns setof jsonb
language plpgsql security definer set search_path = ''
as $$
declare
  moment timestamptz := kernel.now();
  -- A worker whose own heartbeat is overdue may have just woken, so it finds nothing run out since then.
  awake_until timestamptz := least(moment, (select k.expected_by from kernel.worker k where k.id = claim.worker));
  due kernel.job;
begin
  perform kernel.require_service();
  -- A child cannot lock its parent, so news of it is passed on here.
  if exists (select from kernel.relayed_ask) or exists (select from kernel.job j where j.awaits_any is not null) then
    perform kernel.relay_asks();
  end if;
  if exists (select from kernel.assignment j where j.owes_report) then
    perform kernel.report_children();
  end if;
  for due in
    select j.* from kernel.head h join kernel.job j using (context_id)
    where j.available_at <= case when j.worker_id is null then moment else awake_until end
      and (j.worker_id = worker and j.context_id = any (working)) is not true
      and not exists (select from kernel.job earlier where earlier.context_id = j.context_id and earlier.id < j.id)
      and not exists (
        select from kernel.turn t
        where t.id = j.awaits_id and t.ended_at is null and t.ask_id is null and j.awaits_until > awake_until
      )
      and case when j.awaits_any is null or j.awaits_until <= awake_until then true
        else kernel.has_news(j.turn_id, j.awaits_any) end
      and not exists (
        select from kernel.context c join kernel.workspace w on w.name = c.workspace
        where c.id = j.context_id and w.host is distinct from (
          select k.host from kernel.worker k where k.id = claim.worker
        )
      )
    order by j.available_at
    limit most
    -- A context that someone holds open is passed over, never waited for.
    for no key update of h, j skip locked
  loop
    update kernel.head set fence = fence + 1 where context_id = due.context_id returning fence into due.fence;
    update kernel.job set worker_id = worker, fence = due.fence, available_at = moment + lease where id = due.id;
    return next jsonb_build_object(
      'lease', jsonb_build_object('context', due.context_id, 'fence', due.fence),
      'kind', due.kind, 'stray', jsonb_path_query_first(due.process, '$[*]'),
      'more_strays', coalesce(jsonb_path_query_array(due.process, '$[1 to last]'), '[]'),
      'context', kernel.describe_setting(due), 'files', kernel.describe_files(due)
    ) || coalesce(due.argument, '{}');
  end loop;
end $$;

comment on function kj_worker.claim is
  'Lease due jobs, and those whose lease ran out. Raising the fence shuts out the last holder. `working` names the '
  'contexts that this worker is busy with, whose jobs it never takes from itself.';

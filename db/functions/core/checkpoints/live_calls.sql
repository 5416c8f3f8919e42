create or replace function kj_worker.live_calls(asks uuid[])
returns setof uuid
language sql stable security definer set search_path = ''
as $$
  select a.id from kernel.ask a join kernel.turn t on t.id = a.turn_id
  where a.id = any (asks) and (
    exists (select from kernel.checkpoint k where k.key = a.id and k.closed_at is null)
    or (t.state = 'running' and not exists (select from kernel.redemption r where r.ask_id = a.id))
  )
$$;

comment on function kj_worker.live_calls is 'Which of some calls may still have their checkpoint closed.';

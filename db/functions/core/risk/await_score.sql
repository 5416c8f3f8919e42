create or replace function kj_worker.await_score(
  target bigint, token bigint, call bigint, tool text, source text, options jsonb, plan jsonb, policy jsonb
)
returns boolean
language plpgsql security definer set search_path = ''
set lock_timeout = '100ms'
as $$
declare
  turn kernel.turn := kernel.lock_turn(target, token);
  here kernel.context := (select c from kernel.context c where c.id = target);
begin
  return not turn.stop_requested
    and kernel.score(turn, call, tool, source, kernel.judge(here, tool, source, plan, policy, options)) is null;
end $$;

comment on function kj_worker.await_score is
  'Wait for the scorer ahead of review_call, so that hook scripts run once, after the wait. True if the turn now waits.';

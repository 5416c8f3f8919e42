create or replace function kj.escalate(ask text, reviewer text default null, reason text default null)
returns kj.asks
language plpgsql security definer set search_path = ''
as $$
declare
  turn kernel.turn := kernel.lock_pending_ask(ask);
begin
  perform kernel.require_reviewer(turn);
  return kernel.refer(
    turn, case when reviewer is null then kernel.default_reviewer()
      else kernel.find_character(reviewer) end, 'escalated', reason
  );
end $$;

comment on function kj.escalate is 'Pass an ask that you review to the default reviewer, or to someone else.';

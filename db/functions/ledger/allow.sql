create or replace function kj.allow(ask text)
returns kj.asks
language plpgsql security definer set search_path = ''
as $$
declare
  turn kernel.turn := kernel.lock_pending_ask(ask);
begin
  perform kernel.record_decision(turn, 'allowed', kernel.actor(), null);
  return kernel.resume_turn(turn);
end $$;

comment on function kj.allow is 'Approve a pending ask. Its action starts at most once, and its turn resumes.';

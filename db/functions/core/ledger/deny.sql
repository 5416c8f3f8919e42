create or replace function kj.deny(ask text, reason text default null)
returns kj.asks
language plpgsql security definer set search_path = ''
as $$
declare
  turn kernel.turn := kernel.lock_pending_ask(ask);
begin
  perform kernel.require_reviewer(turn);
  return kernel.turn_down(turn, 'denied', reason);
end $$;

comment on function kj.deny is 'Refuse a pending ask. Its turn resumes and is told that nothing ran, and why.';

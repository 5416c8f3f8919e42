create or replace function kj.deny(ask text, reason text default null)
returns kj.asks
language plpgsql security definer set search_path = ''
as $$
declare
  turn kernel.turn := kernel.lock_pending_ask(ask);
  denied kj.asks := kj.ask(turn.ask_id::text);
begin
  perform kernel.record_decision(turn, 'denied', kernel.actor(), reason);
  perform kernel.decline_call(turn, denied.call_block_id, concat_ws(': ', denied.reviewer || ' denied it', reason));
  return kernel.resume_turn(turn);
end $$;

comment on function kj.deny is 'Refuse a pending ask. Its turn resumes and is told that nothing ran, and why.';

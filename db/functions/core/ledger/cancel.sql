create or replace function kj.cancel(ask text, reason text default null)
returns kj.asks
language plpgsql security definer set search_path = ''
as $$
declare
  turn kernel.turn := kernel.lock_pending_ask(ask);
begin
  if kernel.actor() not in (turn.requester_id, turn.performer_id) then
    raise 'only % or % may cancel this ask', kernel.name_of(turn.requester_id), kernel.name_of(turn.performer_id)
      using errcode = 'KJ609', hint = 'its reviewer can deny it, and anyone can stop its turn with `kj interrupt`';
  end if;
  return kernel.turn_down(turn, 'cancelled', reason);
end $$;

comment on function kj.cancel is 'As its requester or performer, withdraw a pending ask. Its turn resumes.';

create or replace function kj.reclaim(ask text, reason text default null)
returns kj.asks
language plpgsql security definer set search_path = ''
as $$
declare
  turn kernel.turn := kernel.lock_pending_ask(ask);
begin
  perform kernel.require_self_or_default_reviewer(null, 'reclaim an ask');
  return kernel.refer(turn, kernel.actor(), 'reclaimed', reason);
end $$;

comment on function kj.reclaim is 'As the default reviewer, take a pending ask back from whoever has it.';

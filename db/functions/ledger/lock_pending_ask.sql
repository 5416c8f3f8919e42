create or replace function kernel.lock_pending_ask(ref text)
returns kernel.turn
language plpgsql
as $$
declare
  ask kj.asks := kj.ask(ref);
  stored kernel.ask;
begin
  -- Read again under the context's lock: another answer or an interrupt may have committed meanwhile.
  perform kernel.lock_context(ask.context_id::text);
  ask := kj.ask(ask.id::text);
  if ask.state <> 'pending' then
    raise 'this ask is already %, by %', ask.state, ask.decided_by
      using errcode = 'KJ603', hint = format('an ask is answered once; see `kj ledger show %s`', ask.id);
  end if;
  select * into stored from kernel.ask a where a.id = ask.id;
  if stored.reviewer_id <> kernel.actor() then
    raise 'only % may answer this ask', ask.reviewer using errcode = 'KJ604', hint = 'leave it for its reviewer';
  end if;
  return (select t from kernel.turn t where t.id = ask.turn_id);
end $$;

comment on function kernel.lock_pending_ask is 'Lock the context of an ask that the caller may answer, and return the turn waiting on it.';

create or replace function kernel.lock_pending_ask(ref text)
returns kernel.turn
language plpgsql
as $$
declare
  ask kj.asks := kj.ask(ref);
begin
  -- Read again under the context's lock: an answer, a referral or an archive may have committed meanwhile.
  perform kernel.lock_context(ask.context_id::text, even_archived => true);
  ask := kj.ask(ask.id::text);
  if ask.state <> 'pending' then
    raise 'this ask is already %, by %', ask.state, coalesce(ask.decided_by, ask.rule)
      using errcode = 'KJ603', hint = format('an ask is answered once; see `kj ledger show %s`', left(ask.id::text, 8));
  end if;
  return (select t from kernel.turn t where t.id = ask.turn_id);
end $$;

comment on function kernel.lock_pending_ask is 'Lock the context of a pending ask, and return the turn waiting on it.';

create or replace function kj.allow(
  ask text, remember text default null, family boolean default false, prefix text[] default null,
  resume boolean default true
)
returns kj.asks
language plpgsql security definer set search_path = ''
as $$
declare
  turn kernel.turn := kernel.lock_pending_ask(ask);
begin
  perform kernel.require_reviewer(turn);
  if (select a.tool from kernel.ask a where a.id = turn.ask_id) = 'ask' then
    raise 'this ask is a question, and needs an answer'
      using errcode = 'KJ616', hint = format('use `kj ledger answer %s TEXT`', left(turn.ask_id::text, 8));
  elsif remember is not null or family or prefix is not null then
    perform kernel.learn(turn, coalesce(remember, 'session'), family or prefix is not null, prefix);
  end if;
  perform kernel.record_decision(turn, turn.ask_id, 'allowed', kernel.actor(), null);
  perform kernel.release_result(turn);
  update kernel.turn t set resumes = false where t.id = turn.id and not resume;
  return kernel.resume_turn(turn);
end $$;

comment on function kj.allow is
  'Approve a pending ask; its action starts at most once. `remember` (session, schedule, project or always) learns the exact '
  'command, or with `family` or a `prefix`, all that begin alike. Without `resume`, the turn ends after the action.';

create or replace function kernel.check_repeats(turn kernel.turn)
returns boolean
language plpgsql set plan_cache_mode = force_generic_plan set enable_seqscan = off
set enable_hashjoin = off set enable_mergejoin = off set jit = off
as $$
declare
  warn_at constant integer := 3;
  end_at constant integer := 6;
  longest_cycle constant integer := 4;
  round record;
  recent bigint[];
  cycle record;
  what text;
begin
  -- A turn comes here again for the same round after a summary, or a look at the catalogue.
  if turn.model_call_id is not distinct from turn.compared_call_id then
    return true;
  end if;

  -- A call that reached the gate is compared as the ledger has it, so another name for an argument is no new call.
  select
    hashtextextended(string_agg(
      coalesce(a.source || a.options::text, concat((s.revision).detail ->> 'tool', kernel.content(s.revision))), e'\n'
      order by (s.revision).position
    ) filter (where s.in_round and (s.block).kind in ('tool_call', 'tool_result')), 0) as hash,
    string_agg(distinct (s.revision).detail ->> 'tool', ', ') filter (where s.in_round) as tools,
    bool_or(kernel.is_waiting_call(a) and exists (select from kernel.redemption r where r.ask_id = a.id)) as has_waited,
    bool_or((s.block).role = 'user') as has_note
  into round
  from kernel.since_call(turn) s
  left join kernel.ask a on a.call_block_id = (s.block).id and (s.block).kind = 'tool_call';
  if round.hash is null then
    return true;
  end if;

  -- Polling is chosen, and what someone has just said may change the model's course. Both start the count again.
  recent := case when round.has_waited or round.has_note then '{}'
    else (round.hash || turn.recent_rounds)[:end_at * longest_cycle] end;
  update kernel.turn t set recent_rounds = recent, compared_call_id = t.model_call_id where t.id = turn.id;
  if round.hash <> all (turn.recent_rounds) then
    return true;
  end if;

  -- For each length of cycle, how many of the latest rounds follow it.
  select length, rounds into cycle
  from generate_series(1, longest_cycle) length, lateral (
    select min(n) - 1 + length as rounds from generate_subscripts(recent, 1) n
    where recent[n] is distinct from recent[n + length]
  ) followed
  where rounds >= warn_at * length
  order by rounds desc, length limit 1;
  what := case cycle.length when 1 then format('the same call (%s) with the same result', round.tools)
    else format('the same %s rounds of calls with the same results', cycle.length) end;

  if cycle.rounds >= end_at * cycle.length then
    perform kernel.end_turn(
      turn, 'failed', format('the model repeated %s %s times running, though it was told so', what, end_at),
      'prompt again and say what to try instead, or choose another model'
    );
    return false;
  elsif cycle.rounds = warn_at * cycle.length then
    perform kernel.add_block(turn.context_id, turn.performer_id, 'system', 'notification', format(
      'You have repeated %s %s times running. Try something else, or say what is in your way. If you are waiting for '
      'a change, sleep between tries. At %s times, this turn ends.', what, warn_at, end_at
    ));
  end if;
  return true;
end $$;

comment on function kernel.check_repeats is
  'Compare a finished round with the last few. A model that repeats itself is told so, and if it goes on, its turn '
  'ends and this is false.';

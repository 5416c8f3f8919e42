create or replace function kernel.raise_ask(
  turn kernel.turn, block bigint, tool text, source text, cwd text, options jsonb, judged jsonb, problem text,
  findings jsonb
)
returns boolean
language plpgsql
as $$
declare
  reviewer integer;
  routing text;
  raised uuid;
begin
  if problem is null and judged ->> 'verdict' = 'ask' then
    -- Shares the lock that a change of routing takes, so the reviewer named here is the one in force at commit.
    perform from kernel.setting for key share;
    select r.* into reviewer, routing from kernel.context c, kernel.choose_reviewer(c) r where c.id = turn.context_id;
    problem := case when reviewer is null then 'its reviewer would be ' || routing end;
  end if;

  insert into kernel.ask (
    turn_id, call_block_id, requester_id, performer_id, reviewer_id, routing, created_at, tool, source, cwd,
    variables, options, sandboxed, effect, statements, rule, previews
  )
  values (
    turn.id, block, turn.requester_id, turn.performer_id, reviewer, routing, kernel.now(), tool, source, cwd,
    judged -> 'variables', options, (judged ->> 'sandboxed')::boolean, judged ->> 'effect', judged -> 'statements',
    coalesce(problem, judged ->> 'rule'), case when reviewer is not null then nullif(judged -> 'previews', '[]') end
  )
  returning id into raised;
  perform kernel.record_findings(raised, 'before', findings) where findings <> '[]';

  if problem is not null then
    perform kernel.record_decision(turn, raised, 'undecided', null, null);
    perform kernel.decline_call(turn, block, 'the gate could not decide: ' || problem);
  elsif judged ->> 'verdict' = 'deny' then
    perform kernel.record_decision(turn, raised, 'denied', null, null);
    perform kernel.decline_call(turn, block, 'it is denied: ' || (judged ->> 'rule'));
  elsif judged ->> 'verdict' = 'allow' then
    perform kernel.record_decision(turn, raised, 'allowed', null, null);
  else
    perform kernel.revise_block(turn.context_id, block, turn.performer_id, new_status => 'waiting');
    perform kernel.record_event(turn.context_id, 'ask', jsonb_build_object('ask', raised, 'state', 'pending'));
    perform kernel.move_turn(turn, 'waiting', raised);
    perform kernel.release_job(j) from kernel.job j where j.turn_id = turn.id;
    return false;
  end if;
  return true;
end $$;

comment on function kernel.raise_ask is
  'Enter a judged call, or a held result, in the ledger and act on the verdict. False if the turn now waits.';

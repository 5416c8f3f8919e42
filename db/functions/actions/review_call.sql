create or replace function kj_worker.review_call(
  target bigint, token bigint, call bigint, tool text, source text, cwd text, options jsonb, plan jsonb, policy jsonb,
  problem text
)
returns boolean
language plpgsql security definer set search_path = ''
set lock_timeout = '100ms'
as $$
declare
  turn kernel.turn := kernel.lock_turn(target, token);
  here kernel.context := (select c from kernel.context c where c.id = target);
  judged jsonb := kernel.judge(
    here, tool, source, plan, policy, coalesce((options ->> 'outside_sandbox')::boolean, false)
  );
  reviewer integer;
  routing text;
  raised uuid;
begin
  -- A waiting turn has no worker to notice a stop, and a plan holds only for its folder. The next step sees to both.
  if turn.stop_requested or here.cwd <> cwd then
    return true;
  elsif not here.bindings && array[tool, tool || ':read'] then
    perform kernel.decline_call(turn, call, format(
      '%s is not in this context''s loadout; say what you need in your reply, and %s can bind it', tool,
      kernel.name_of(here.creator_id)
    ));
    return true;
  elsif problem is null and judged ->> 'verdict' = 'ask' then
    -- Shares the lock that a change of routing takes, so the reviewer named here is the one in force at commit.
    perform from kernel.setting for key share;
    select * into reviewer, routing from kernel.route(here);
    problem := case when reviewer is null then 'its reviewer would be ' || routing end;
  end if;

  insert into kernel.ask values (
    default, turn.id, call, turn.requester_id, turn.performer_id, reviewer, routing, kernel.now(), tool, source, cwd,
    judged -> 'variables', options, (judged ->> 'sandboxed')::boolean, judged ->> 'effect', judged -> 'statements',
    coalesce(problem, judged ->> 'rule')
  )
  returning id into raised;

  if problem is not null then
    perform kernel.record_decision(turn, raised, 'undecided', null, null);
    perform kernel.decline_call(turn, call, 'the gate could not decide: ' || problem);
  elsif judged ->> 'verdict' = 'deny' then
    perform kernel.record_decision(turn, raised, 'denied', null, null);
    perform kernel.decline_call(turn, call, 'it is denied: ' || (judged ->> 'rule'));
  elsif judged ->> 'verdict' = 'allow' then
    perform kernel.record_decision(turn, raised, 'allowed', null, null);
  else
    perform kernel.revise_block(target, call, turn.performer_id, new_status => 'waiting');
    perform kernel.record_event(target, 'ask', jsonb_build_object('ask', raised, 'state', 'pending'));
    perform kernel.move_turn(turn, 'waiting', raised);
    perform kernel.release_job(j) from kernel.job j where j.turn_id = turn.id;
    return false;
  end if;
  return true;
end $$;

comment on function kj_worker.review_call is
  'Put a planned call through the gate and record the result. False if the turn now waits for a reviewer.';

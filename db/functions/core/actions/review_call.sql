create or replace function kj_worker.review_call(
  target bigint, token bigint, call bigint, tool text, source text, cwd text, options jsonb, plan jsonb, policy jsonb,
  problem text, findings jsonb default '[]', previews jsonb default '[]'
)
returns boolean
language plpgsql security definer set search_path = ''
set lock_timeout = '100ms'
as $$
declare
  turn kernel.turn := kernel.lock_turn(target, token);
  here kernel.context := (select c from kernel.context c where c.id = target);
  judged jsonb := kernel.judge(here, tool, source, plan, policy, options);
  scored jsonb := '[]';
begin
  -- A waiting turn has no worker to notice a stop, and a plan holds only for its folder. The next step sees to both.
  if turn.stop_requested or here.cwd <> cwd then
    return true;
  elsif not (tool || ':read' = any (here.bindings) or kernel.is_bound(here, tool)) then
    perform kernel.decline_call(turn, call, format(
      '%s is not in this context''s loadout; say what you need in your reply, and %s can bind it', tool,
      kernel.name_of(here.creator_id)
    ));
    return true;
  elsif tool = 'ask' and not kernel.can_ask(here) then
    perform kernel.decline_call(turn, call, 'no person is here to answer; decide, and say in your reply what you assumed');
    return true;
  elsif problem is null then
    scored := kernel.score(turn, call, tool, source, kernel.heed(judged, findings));
  end if;
  if scored is null then
    return false;
  end if;
  findings := findings || scored;
  judged := kernel.heed(judged, findings) || jsonb_build_object('previews', previews);
  return kernel.raise_ask(turn, call, tool, source, cwd, options, judged, problem, findings);
end $$;

comment on function kj_worker.review_call is
  'Put a planned call through the gate and record the result. False if the turn now waits.';

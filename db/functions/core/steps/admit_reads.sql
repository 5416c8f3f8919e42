create or replace function kj_worker.admit_reads(target bigint, token bigint, cwd text, calls jsonb, policy jsonb)
returns setof jsonb
language plpgsql security definer set search_path = ''
set lock_timeout = '100ms'
as $$
declare
  turn kernel.turn := kernel.lock_turn(target, token);
  here kernel.context := (select c from kernel.context c where c.id = target);
  is_scored boolean := exists (select from kernel.resolve_model(null, null, 'scorer'));
  is_past_write boolean := false;
  call record;
  judged jsonb;
begin
  if turn.stop_requested or here.cwd <> cwd then
    return;
  end if;
  for call in
    select * from jsonb_to_recordset(calls) as (block bigint, tool text, source text, options jsonb, plan jsonb)
  loop
    exit when not (call.tool || ':read' = any (here.bindings) or kernel.is_bound(here, call.tool));
    judged := kernel.judge(here, call.tool, call.source, call.plan, policy, call.options);
    -- A verb may wait, or read the very blocks that the others are writing.
    exit when judged -> 'statements' @> '[{"words": ["kj"]}]' or call.options ? 'background' or call.tool = 'tasks';
    if judged ->> 'effect' <> 'read' then
      -- Only a file tool says in advance all that it will change. It is passed over if that is outside the folder.
      exit when call.tool not in ('write', 'edit') or judged ->> 'verdict' = 'allow'
        or not call.plan -> 'statements' @> '[{"pass": null, "outside": [{}]}]';
      is_past_write := true;
    elsif is_past_write and not kernel.stays_inside(call.tool, call.plan) then
      exit;
    elsif judged ->> 'verdict' = 'allow' and (kernel.is_routine(judged) or not (is_scored or is_past_write)) then
      perform kernel.raise_ask(turn, call.block, call.tool, call.source, cwd, call.options, judged, null, '[]');
      return next (select kernel.describe_action(a, target) from kernel.ask a where a.call_block_id = call.block);
    end if;
  end loop;
end $$;

comment on function kj_worker.admit_reads is
  'Of a reply''s next calls, planned and in order, allow the reads that can run together, and return their steps. A '
  'call that must ask is passed over, to be reviewed after them, unless they could depend on it.';

create or replace function kernel.hold_result(turn kernel.turn, action kj.asks, judged jsonb, held jsonb)
returns boolean
language plpgsql
as $$
begin
  return kernel.raise_ask(
    turn, action.result_block_id, 'result',
    format(e'show the model the result of %s\n%s', split_part(action.source, e'\n', 1), held ->> 'output'), action.cwd,
    held || jsonb_build_object('result_of', action.id),
    judged || '{"variables": {}, "sandboxed": false, "effect": "read", "statements": []}',
    -- A waiting turn has no worker to notice a stop.
    case when turn.stop_requested and judged ->> 'verdict' = 'ask' then 'the turn was stopped first' end, '[]'
  );
end $$;

comment on function kernel.hold_result is
  'Keep a result from the model because of a hook, in an ask of its own. False if the turn now waits for a reviewer.';

create or replace function kernel.record_outcome(
  turn kernel.turn, ask uuid, outcome text, exit_code integer, output text, detail jsonb default null
)
returns void
language plpgsql
as $$
declare
  call bigint := (select a.call_block_id from kernel.ask a where a.id = ask);
  result bigint := (select r.result_block_id from kernel.redemption r where r.ask_id = ask);
  status kernel.block_status := case outcome when 'succeeded' then 'done' else 'error' end;
  changed text := (
    select kernel.tell_model(k) from kernel.checkpoint k
    where k.key = ask and k.cause = 'call' and k.closed_at is not null
  );
begin
  if changed is not null then
    detail := coalesce(detail, '{}') || jsonb_build_object('changed', changed);
  end if;
  insert into kernel.outcome values (ask, outcome, exit_code, kernel.now());
  perform kernel.revise_block(turn.context_id, result, turn.performer_id, output, status, more_detail => detail);
  perform kernel.revise_block(turn.context_id, call, turn.performer_id, new_status => status);
  perform kernel.record_event(
    turn.context_id, 'ask', jsonb_build_object('ask', ask, 'state', 'allowed', 'outcome', outcome)
  );
end $$;

comment on function kernel.record_outcome is 'Tell the ledger and the model how a started action ended.';

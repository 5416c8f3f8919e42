create or replace function kernel.decline_call(turn kernel.turn, call bigint, cause text)
returns void
language plpgsql
as $$
begin
  if (select b.kind from kernel.block b where b.id = call) = 'tool_result' then
    perform kernel.revise_block(
      turn.context_id, call, turn.performer_id, format('[It ran, but its result is withheld: %s]', cause), 'error'
    );
  else
    perform kernel.revise_block(turn.context_id, call, turn.performer_id, new_status => 'error');
    perform kernel.add_round_block(turn, 'tool_result', format('[Nothing ran: %s]', cause), 'error', parent => call);
  end if;
end $$;

comment on function kernel.decline_call is
  'Close a tool call that never started, or a result that a hook held, with a receipt for the model.';

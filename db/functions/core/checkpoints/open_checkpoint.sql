create or replace function kernel.open_checkpoint(turn kernel.turn, ask uuid, plan jsonb)
returns void
language plpgsql
as $$
declare
  taken kernel.checkpoint;
begin
  taken.key := ask;
  taken.ask_id := ask;
  taken.context_id := turn.context_id;
  taken.turn_id := turn.id;
  taken.prompt_id := turn.prompt_id;
  taken.folders := array(select jsonb_array_elements_text(plan -> 'folders'));
  taken.cause := case when plan ? 'changes' then 'tool' else 'call' end;
  taken.closed_at := case when plan ? 'changes' then kernel.now() end;
  taken := kernel.add_checkpoint(taken);
  perform kernel.add_changes(taken, plan -> 'changes') where plan ? 'changes';
end $$;

comment on function kernel.open_checkpoint is
  'Record that a call which may write is about to start. A file tool names its changes now, so that no crash can lose '
  'them. Any other call''s checkpoint stays open until its worker has looked at the folders.';

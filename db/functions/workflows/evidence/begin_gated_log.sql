create or replace function kj_worker.begin_gated_log(ask uuid, name text, commit text, is_dirty boolean)
returns bigint
language plpgsql security definer set search_path = ''
as $$
declare
  asked kernel.ask := (select a from kernel.ask a where a.id = ask);
  log bigint;
begin
  perform kernel.require_service();
  log := kernel.add_evidence(
    (select t.context_id from kernel.turn t where t.id = asked.turn_id), name, 'log', asked.performer_id, true, commit,
    is_dirty
  );
  update kernel.evidence set ask_id = ask, command = asked.source, block_id = asked.call_block_id where id = log;
  return log;
end $$;

comment on function kj_worker.begin_gated_log is 'Keep a redeemed command as evidence, with its facts from the ledger.';

create or replace function kj_worker.finish_background(ask uuid, exit_code integer, report text)
returns void
language plpgsql security definer set search_path = ''
set lock_timeout = '5s'
as $$
declare
  turn kernel.turn := (
    select t from kernel.ask a join kernel.turn t on t.id = a.turn_id where a.id = finish_background.ask
  );
begin
  perform kernel.require_service();
  perform from kernel.head where context_id = turn.context_id for no key update;
  update kernel.background b set exit_code = finish_background.exit_code, ended_at = kernel.now()
  where b.ask_id = finish_background.ask and b.ended_at is null;
  if found and (select state from kernel.context where id = turn.context_id) <> 'archived' then
    perform kernel.add_block(turn.context_id, turn.performer_id, 'system', 'notification', concat_ws(
      e'\n', rtrim(report, e'\n'), '[' || kernel.tell_changes(array(
        select k.id from kernel.checkpoint k where k.context_id = turn.context_id and k.ask_id = ask and k.cause = 'job'
      )) || ']'
    ));
  end if;
end $$;

comment on function kj_worker.finish_background is
  'Record a background command''s end, and tell its model at its next call.';

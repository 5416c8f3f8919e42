create or replace function kj_worker.finish_action(
  target bigint, token bigint, ask uuid, exit_code integer, output text, detail jsonb default '{}'
)
returns void
language plpgsql security definer set search_path = ''
as $$
declare
  turn kernel.turn := kernel.lock_turn(target, token);
begin
  -- Safe to repeat: a worker whose connection dropped sends the result again rather than lose it.
  if not exists (select from kernel.outcome where ask_id = ask) then
    -- One that failed before it began still uses up its approval.
    if not exists (select from kernel.redemption where ask_id = ask) then
      perform kj_worker.redeem(target, token, ask, null, null);
    end if;
    update kernel.job set process = null where turn_id = turn.id;
    update kernel.context c set shell_folder = nullif(detail ->> 'shell_folder', '')
    where c.id = target and coalesce(c.shell_folder, '') <> detail ->> 'shell_folder';
    perform kernel.record_outcome(
      turn, ask, case exit_code when 0 then 'succeeded' else 'failed' end, exit_code, output, detail - 'shell_folder'
    );
  end if;
end $$;

comment on function kj_worker.finish_action is
  'Record the result of an action. A null exit code means that it did not end by itself.';

create or replace function kj_worker.finish_action(
  target bigint, token bigint, ask uuid, exit_code integer, output text, detail jsonb default '{}',
  findings jsonb default '[]', capture jsonb default null, contents bytea[] default '{}'
)
returns boolean
language plpgsql security definer set search_path = ''
set lock_timeout = '100ms'
as $$
declare
  turn kernel.turn := kernel.lock_turn(target, token);
  outcome text := case when exit_code = 0 then 'succeeded' when detail ->> 'outcome' = 'unknown' then 'unknown'
    else 'failed' end;
  judged jsonb := kernel.heed('{"verdict": "allow"}', findings);
  note text;
begin
  -- Safe to repeat: a worker whose connection dropped sends the result again rather than lose it.
  if exists (select from kernel.outcome where ask_id = ask) then
    return true;
  end if;
  -- One that failed before it began still uses up its approval.
  if not exists (select from kernel.redemption where ask_id = ask) then
    perform kj_worker.redeem(target, token, ask, null, null);
  end if;
  perform kj_worker.close_checkpoint(ask, capture, contents) where capture is not null;
  update kernel.job
  set process = nullif(jsonb_path_query_array(process, '$[*] ? (@.ask != $ask)', jsonb_build_object('ask', ask)), '[]')
  where turn_id = turn.id and process is not null;
  update kernel.context c set shell_folder = nullif(detail ->> 'shell_folder', '')
  where c.id = target and coalesce(c.shell_folder, '') <> detail ->> 'shell_folder';
  detail := detail - '{shell_folder,outcome}'::text[];

  perform kernel.record_findings(ask, 'after', findings) where findings <> '[]';
  for note in select f.warning from kernel.finding f where f.ask_id = ask and f.verdict = 'warned' order by f.id loop
    output := concat_ws(e'\n', nullif(rtrim(output, e'\n'), ''), '[' || note || ']');
  end loop;
  if judged ->> 'verdict' = 'allow' then
    perform kernel.record_outcome(turn, ask, outcome, exit_code, output, detail);
    return true;
  end if;
  perform kernel.record_outcome(turn, ask, outcome, exit_code, '[It ran, and its result is held for review.]');
  return kernel.hold_result(turn, kj.ask(ask::text), judged, jsonb_build_object(
    'output', output, 'detail', detail, 'status', case outcome when 'succeeded' then 'done' else 'error' end
  ));
end $$;

comment on function kj_worker.finish_action is
  'Record the result of an action, and the files that it changed. A null exit code means that it did not end by '
  'itself. False if a hook has made the turn wait for a reviewer.';

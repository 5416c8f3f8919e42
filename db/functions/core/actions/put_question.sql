create or replace function kj_worker.put_question(target bigint, token bigint, during uuid, source text, options jsonb)
returns uuid
language plpgsql security definer set search_path = ''
set lock_timeout = '100ms'
as $$
declare
  turn kernel.turn := kernel.lock_turn(target, token);
  here kernel.context := (select c from kernel.context c where c.id = target);
  call kernel.ask := (select a from kernel.ask a where a.id = during and a.turn_id = turn.id);
  note bigint;
  raised uuid;
begin
  -- Shares the lock that a change of routing takes, so the reviewer named here is the one in force at commit.
  perform from kernel.setting for key share;
  if turn.stop_requested or not kernel.can_ask(here) then
    return null;
  end if;
  turn := kernel.withdraw_question(turn);
  -- An ask belongs to a block of its own. The server's words stay out of it, since the model takes it for the kernel's.
  note := kernel.add_block(target, turn.performer_id, 'system', 'notification', format(
    'The server %s put a question to the person.', call.options ->> 'server'
  ));
  insert into kernel.ask (
    turn_id, call_block_id, requester_id, performer_id, reviewer_id, routing, created_at, tool, source, cwd,
    variables, options, sandboxed, effect, statements, rule
  )
  select turn.id, note, turn.requester_id, turn.performer_id, r.*, kernel.now(), 'ask', source, call.cwd,
    '{}', options || jsonb_build_object('during', during), false, 'read', '[]', 'a server''s question'
  from kernel.choose_reviewer(here) r
  returning id into raised;
  perform kernel.record_event(target, 'ask', jsonb_build_object('ask', raised, 'state', 'pending'));
  perform kernel.move_turn(turn, 'waiting', raised);
  return raised;
end $$;

comment on function kj_worker.put_question is
  'Put a server''s question to the person, during the call of an ask. The turn waits but keeps its worker, which holds '
  'the call open. Null if no person would answer.';

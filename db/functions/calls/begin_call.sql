create or replace function kernel.begin_call(turn kernel.turn)
returns jsonb
language plpgsql
as $$
declare
  casting kernel.casting := (select m from kernel.casting m where m.context_id = turn.context_id);
  conversation kernel.conversation;
  call bigint;
begin
  if casting.model is null then
    perform kernel.end_turn(
      turn, 'failed', 'this context has no model, and there is no default',
      'export ANTHROPIC_API_KEY, or choose one with `kj backend default BACKEND/MODEL`; then prompt again'
    );
    return null;
  elsif turn.scribe_turn_id is not null then
    if not kernel.finish_compacting(turn, casting) then
      return null;
    end if;
  elsif kernel.is_nearly_full(turn, casting) then
    perform kernel.begin_compacting(turn, casting);
    return null;
  end if;
  conversation := kernel.extend_conversation(casting);

  insert into kernel.model_call (
    turn_id, conversation_id, length, version, appends, started_at, state, backend_kind, max_tokens
  )
  select turn.id, conversation.id, conversation.length, h.version, h.appends, kernel.now(), 'running',
    casting.kind, casting.max_tokens
  from kernel.head h where h.context_id = turn.context_id
  returning id into call;
  update kernel.turn t set model_call_id = call where t.id = turn.id;

  return jsonb_build_object(
    'step', 'call', 'conversation', conversation.id, 'length', conversation.length,
    'backend', (select to_jsonb(b) from kj.backends b where b.name = casting.backend)
  );
end $$;

comment on function kernel.begin_call is
  'Bring the conversation up to date and record a call on it, before anything is sent.';

create or replace function kernel.begin_call(turn kernel.turn)
returns jsonb
language plpgsql
as $$
declare
  casting kernel.casting := (select m from kernel.casting m where m.context_id = turn.context_id);
  role text := (select type from kernel.context where id = turn.context_id);
  line record;
  capacity kernel.capacity;
  fitted record;
  conversation kernel.conversation;
  estimate integer;
  allowed record;
  call bigint;
begin
  if casting.model is null then
    perform kernel.end_turn(
      turn, 'failed', 'this context has no model, and there is no default',
      'export ANTHROPIC_API_KEY or OPENAI_API_KEY, run `kj backend local`, or choose one with '
      '`kj backend default BACKEND/MODEL`; then prompt again'
    );
    return null;
  elsif turn.calls >= kernel.max_steps(role) then
    perform kernel.end_turn(
      turn, 'failed', format('this turn has reached its limit of %s steps', turn.calls),
      format('prompt again to go on, or raise it with `kj cast set %s --max-steps N`', role)
    );
    return null;
  end if;

  line := kernel.choose_line(turn, casting);
  casting := line.casting;
  if casting.model is null then
    return null;
  elsif kernel.needs_listing(casting) then
    return jsonb_build_object(
      'step', 'look_up', 'model', casting.model,
      'backend', (select to_jsonb(b) from kj.backends b where b.name = casting.backend)
    );
  elsif turn.scribe_turn_id is not null then
    if not kernel.finish_compacting(turn) then
      return null;
    end if;
  end if;

  capacity := kernel.capacity_of(casting);
  fitted := kernel.fit_request(turn, casting, capacity);
  conversation := fitted.extended;
  if fitted.uncopied is not null then
    return jsonb_build_object('step', 'copy', 'objects', fitted.uncopied);
  elsif conversation.id is null then
    return null;
  end if;
  estimate := kernel.estimate_tokens(conversation, capacity);
  -- The reply gets what the window has left, less a margin for the estimate's error.
  casting.max_tokens := least(capacity.reply_tokens, greatest(casting.context_window - estimate * 1.1 - 64, 64));
  allowed := kernel.afford(turn, casting, estimate);
  if allowed.max_tokens is null then
    return null;
  end if;
  if turn.calls = 0 then
    perform kernel.warn_of_truncation(turn, casting);
  end if;
  if line.news is not null then
    perform kernel.add_block(
      turn.context_id, turn.performer_id, 'system', 'notification', line.news, detail => '{"aside": "switch"}'
    );
  end if;

  insert into kernel.model_call (
    turn_id, conversation_id, length, version, appends, started_at, state, backend_kind, max_tokens, key, is_fallback,
    options, guessed_tokens, estimated_tokens
  )
  select turn.id, conversation.id, conversation.length, h.version, h.appends, kernel.now(), 'running',
    casting.kind, allowed.max_tokens, line.key, casting.source = 'fallback', nullif(casting.options, '{}'),
    kernel.guess_tokens(conversation.weight, capacity.sees_images), estimate
  from kernel.head h where h.context_id = turn.context_id
  returning id into call;
  update kernel.turn t set model_call_id = call, calls = calls + 1 where t.id = turn.id;
  if allowed.budgets is not null then
    insert into kernel.hold
    select call, budget, estimate, estimate + allowed.max_tokens, allowed.money
    from unnest(allowed.budgets) budget;
  end if;

  return (
    select jsonb_build_object(
      'step', 'call', 'id', call, 'conversation', conversation.id, 'length', conversation.length,
      'options', casting.options, 'failures', turn.failures,
      -- A worker that has the rest of the conversation is spared a round trip.
      'joined', case when cardinality(fitted.joined) < least(conversation.length, 16)
        then kernel.describe_entries(fitted.joined) else '[]' end,
      'backend', jsonb_build_object(
        'name', b.name, 'kind', casting.kind, 'base_url', b.base_url, 'script', b.script,
        'max_tokens', allowed.max_tokens,
        case when starts_with(line.key, '/') then 'api_key_file' else 'api_key_env' end, nullif(line.key, '')
      )
    )
    from kernel.backend b where b.id = casting.backend_id
  );
end $$;

comment on function kernel.begin_call is
  'Choose a model and key, make the request fit, and record the call against its budgets, all before '
  'anything is sent.';

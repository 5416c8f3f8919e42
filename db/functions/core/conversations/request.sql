create or replace function kj.request(context text, call integer default null)
returns json
language plpgsql stable security definer set search_path = ''
as $$
declare
  target bigint := kernel.find_context(context);
  casting kernel.casting := (select m from kernel.casting m where m.context_id = target);
  open kernel.conversation;
  past kernel.model_call;
begin
  if call is not null then
    select m.* into past from kernel.turn t join kernel.model_call m on m.turn_id = t.id
    where t.context_id = target and call > 0 order by m.id offset greatest(call - 1, 0) limit 1;
    if not found then
      raise 'this context has no call %: it has made %', call,
        (select count(*) from kernel.turn t join kernel.model_call m on m.turn_id = t.id where t.context_id = target)
        using errcode = 'KJ505', hint = 'count from 1, or name no call to see the next request';
    end if;
    return json_build_object(
      'backend_kind', past.backend_kind, 'max_tokens', past.max_tokens, 'options', coalesce(past.options, '{}'),
      'conversation', kj_worker.read_conversation(past.conversation_id, 0, past.length)
    );
  end if;

  open := kernel.open_conversation(casting);
  return json_build_object(
    'backend_kind', casting.kind, 'max_tokens', casting.max_tokens, 'options', coalesce(casting.options, '{}'),
    'conversation', json_build_object(
      'model', coalesce(casting.model, ''), 'maker', kernel.maker(casting.backend_id, casting.model),
      'instructions', coalesce(
        (select p.instructions from kernel.preamble p where p.id = open.preamble_id), kernel.instructions(target)
      ),
      'tools', kernel.tools(target, casting.model)::json,
      'entries', kernel.describe_entries(
        array(select e from kernel.entry e where e.conversation_id = open.id)
          || array(select kernel.joining(target, open))
      )
    )
  );
end $$;

comment on function kj.request is
  'The instructions, tools and revisions of a context''s nth model call, or of its next.';

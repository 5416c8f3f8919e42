create or replace function kernel.warn_of_truncation(turn kernel.turn, casting kernel.casting)
returns void
language plpgsql
as $$
declare
  -- A coder's instructions, its tools and a few files fill anything smaller.
  enough constant integer := 32768;
  held integer;
begin
  select f.context_window into held from kernel.model_fact f
  where (f.backend_id, f.model, f.source) = (casting.backend_id, casting.model, 'server') and f.truncates
    and f.context_window < greatest(enough, casting.context_window);
  if not found then
    return;
  elsif exists (
    select from kernel.conversation v
    where v.id = (kernel.last_reply(turn.context_id)).conversation_id
      and (v.backend_id, v.model) = (casting.backend_id, casting.model)
  ) then
    return;
  end if;
  perform kernel.add_block(
    turn.context_id, turn.performer_id, 'system', 'notification',
    format(
      'Ollama gives %s a window of only %s tokens, and silently truncates a longer request. %s For more room, start '
      'Ollama with OLLAMA_CONTEXT_LENGTH=64000.',
      casting.model, held,
      case when casting.context_window > held
        then format('`kj model set` says %s, so the model may miss what it is sent.', casting.context_window)
        else 'So requests are kept within it.' end
    ),
    detail => '{"aside": "truncation"}'
  );
end $$;

comment on function kernel.warn_of_truncation is
  'When a context first plays a model on Ollama, tell people if its window is small, or smaller than they have said.';

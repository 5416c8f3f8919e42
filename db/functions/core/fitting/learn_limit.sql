create or replace function kernel.learn_limit(call kernel.model_call, fact kernel.model_fact)
returns void
language sql
as $$
  insert into kernel.model_fact as old (
    backend_id, model, source, context_window, max_tokens, most_bytes, most_images, noted_at
  )
  select v.backend_id, v.model, 'refusal', fact.context_window, fact.max_tokens, fact.most_bytes, fact.most_images,
    kernel.now()
  from kernel.conversation v where v.id = call.conversation_id
  on conflict on constraint a_source_speaks_once do update
  set context_window = least(old.context_window, excluded.context_window),
    max_tokens = least(old.max_tokens, excluded.max_tokens), most_bytes = least(old.most_bytes, excluded.most_bytes),
    most_images = least(old.most_images, excluded.most_images), noted_at = excluded.noted_at
$$;

comment on function kernel.learn_limit is 'Keep every context within a limit that one call of a model ran into.';

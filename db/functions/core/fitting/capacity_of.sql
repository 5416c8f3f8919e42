create or replace function kernel.capacity_of(casting kernel.casting)
returns kernel.capacity
language plpgsql stable
as $$
declare
  capacity kernel.capacity;
  last kernel.model_call := kernel.last_counted(casting.context_id);
  refused kernel.model_fact;
begin
  select * into refused from kernel.model_fact f
  where (f.backend_id, f.model, f.source) = (casting.backend_id, casting.model, 'refusal');
  capacity.reply_tokens := least(casting.max_tokens, refused.max_tokens);
  -- A tenth is kept for the error of an estimate, and up to a quarter for the reply.
  capacity.input_tokens := casting.context_window * 0.9 - least(capacity.reply_tokens, casting.context_window / 4);
  -- The lowest limits that the large providers state.
  capacity.bytes := coalesce(refused.most_bytes, 20000000);
  capacity.images := coalesce(refused.most_images, 100);
  capacity.sees_images := not casting.options @> '{"images": false}';
  capacity.density := 1;

  -- A new fork or scribe holds much the same text as its parent.
  if last.id is null then
    last := kernel.last_counted((select parent_id from kernel.context where id = casting.context_id));
  end if;
  if last.guessed_tokens > 0 and coalesce(last.refused_tokens, last.input_tokens) is not null and exists (
    select from kernel.conversation v
    where v.id = last.conversation_id and (v.backend_id, v.model) = (casting.backend_id, casting.model)
  ) then
    capacity.counted_conversation := last.conversation_id;
    capacity.counted_guess := last.guessed_tokens;
    -- Some servers count only what their cache lacked, and some make the figure up.
    capacity.counted_tokens := coalesce(
      last.refused_tokens, greatest(kernel.tokens(last) - coalesce(last.output_tokens, 0), last.guessed_tokens / 4)
    );
    capacity.density := greatest(capacity.counted_tokens::float8 / last.guessed_tokens, 0.6);
    if last.refused_tokens is null then
      capacity.density := least(capacity.density, 4);
    end if;
  end if;
  return capacity;
end $$;

comment on function kernel.capacity_of is
  'How much a context''s next request may hold, and how the provider has counted its text so far.';

create or replace function kernel.estimate_tokens(conversation kernel.conversation, capacity kernel.capacity)
returns bigint
language plpgsql immutable
as $$
declare
  guess bigint := kernel.guess_tokens(conversation.weight, capacity.sees_images);
begin
  -- What has joined since the count may be denser than what came before, so it gets no discount.
  if conversation.id = capacity.counted_conversation and guess >= capacity.counted_guess then
    return capacity.counted_tokens + (guess - capacity.counted_guess) * greatest(capacity.density, 1);
  end if;
  return guess * capacity.density;
end $$;

comment on function kernel.estimate_tokens is
  'How many tokens a conversation''s request is likely to hold: our guess, corrected by the provider''s latest count.';

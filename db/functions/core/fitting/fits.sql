create or replace function kernel.fits(conversation kernel.conversation, capacity kernel.capacity)
returns boolean
language plpgsql immutable
as $$
declare
  weight kernel.weight := conversation.weight;
begin
  return kernel.estimate_tokens(conversation, capacity) <= capacity.input_tokens and case
    when capacity.sees_images
      then weight.text_bytes + weight.image_bytes <= capacity.bytes and weight.images <= capacity.images
    else weight.text_bytes <= capacity.bytes
  end;
end $$;

comment on function kernel.fits is
  'Whether a conversation''s request is within the limits on tokens, bytes and images.';

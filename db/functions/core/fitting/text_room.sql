create or replace function kernel.text_room(capacity kernel.capacity, taken kernel.weight default null)
returns bigint
language sql immutable
as $$
  select least(
    (capacity.input_tokens / capacity.density - coalesce(kernel.guess_tokens(taken, capacity.sees_images), 0)) * 3,
    capacity.bytes - coalesce(taken.text_bytes + case when capacity.sees_images then taken.image_bytes else 0 end, 0)
  )
$$;

comment on function kernel.text_room is 'How many more bytes of text fit in a request that already holds something.';

create or replace function kernel.drop_old_images(entries kernel.entry[], capacity kernel.capacity)
returns kernel.entry[]
language sql stable
as $$
  with counted as (
    select m.entry, m.image_bytes is not null and capacity.sees_images as has_image,
      count(*) filter (where (m.block).role = 'model') over newest = 0 as is_unseen,
      -- How much of the nearest limit this image takes, with all newer ones. Text needs some of the bytes and tokens.
      greatest(
        count(m.image_bytes) over newest / greatest(capacity.images, 0.1),
        sum(m.image_bytes) over newest / (capacity.bytes * 0.8),
        sum(m.image_tokens) over newest * capacity.density / (greatest(capacity.input_tokens, 1) * 0.7)
      ) as share
    from kernel.measure_entries(entries) m
    -- A provider refuses thinking that follows a change, so it would only be weighed and never sent.
    where (m.block).kind <> 'thinking'
    window newest as (order by (m.entry).ordinal desc)
  )
  select array(
    select kernel.entry_with(
      entry, row_number() over (order by (entry).ordinal),
      -- Down to half in one step, since every step loses the provider's cache.
      attachment => case when has_image and share > case when is_unseen then 1 else 0.5 end then 'left_out' end
    )
    from counted order by (entry).ordinal
  )
$$;

comment on function kernel.drop_old_images is
  'The entries of a new conversation without its thinking, and with only the newest images. Those that the model has '
  'yet to see go last.';

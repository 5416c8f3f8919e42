create or replace function kernel.squeeze(entries kernel.entry[], room bigint)
returns kernel.entry[]
language sql stable
as $$
  with measured as (
    select m.*, coalesce((m.revision).detail ? 'covers', false) or (m.entry).ordinal is not distinct from
        max((m.entry).ordinal) filter (where (m.revision).detail ? 'turn') over () as is_pinned,
      -- A result stands or falls with its call.
      max((m.entry).ordinal) over (
        partition by case (m.block).kind when 'tool_result' then (m.block).parent_id else (m.block).id end
      ) as place
    from kernel.measure_entries(entries) m
  ), kept as (
    select * from (
      select *, sum(other_bytes + least(text_bytes, 400)) over (order by is_pinned desc, place desc) as least_bytes
      from measured
    ) ranked
    where least_bytes <= room or is_pinned or place = cardinality(entries)
  ), shared as (
    select greatest(kernel.fair_share(array_agg(text_bytes), room - sum(other_bytes)::bigint), 400) as share from kept
  )
  select array(
    select kernel.entry_with(
      entry, row_number() over (order by (entry).ordinal), case when text_bytes > share then share end
    )
    from kept, shared order by (entry).ordinal
  )
$$;

comment on function kernel.squeeze is
  'Fit the entries of a new conversation into so many bytes of text by cutting the longest alike. If that is not '
  'enough the oldest go, except the summary and the prompt.';

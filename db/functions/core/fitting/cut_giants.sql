create or replace function kernel.cut_giants(entries kernel.entry[], room bigint)
returns kernel.entry[]
language sql stable
as $$
  select array(
    select kernel.entry_with(
      m.entry, (m.entry).ordinal, case when m.text_bytes > greatest(room, 1500) then greatest(room / 3, 500) end
    )
    from kernel.measure_entries(entries) m order by (m.entry).ordinal
  )
$$;

comment on function kernel.cut_giants is
  'Cut each entry that would not fit in the room even alone to a third of it, which leaves room to work on it.';

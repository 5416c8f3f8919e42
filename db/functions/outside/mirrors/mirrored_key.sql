create or replace function kernel.mirrored_key(target bigint, given kj.incoming_block, event text)
returns text
language plpgsql stable
as $$
declare
  stem text := regexp_replace(given.key, ':\d+$', '') || ':';
  nth integer := 1;
  earlier record;
begin
  loop
    select b.created_at, r.detail ->> 'mirrored' as event into earlier
    from kernel.block b, kernel.find_revision(target, b.id) r
    where b.id = (select kernel.imported_id(target, stem || nth));
    -- A transcript that was imported while this event waited has the same words at nearly the same time.
    exit when not found or earlier.event = event
      or earlier.event is null and abs(extract(epoch from earlier.created_at - given.created_at)) < 10;
    nth := nth + 1;
  end loop;
  return stem || nth;
end $$;

comment on function kernel.mirrored_key is 'The key that an import of the whole transcript gives this saying of a text.';

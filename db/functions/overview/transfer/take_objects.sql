create or replace function kernel.take_objects()
returns void
language plpgsql
as $$
declare
  given kernel.object;
  stored bigint;
begin
  for given in
    select o.id, a.key, o.size, o.content_type, kernel.now(), left(o.name, 1024)
    from kernel.arrivals('object') a, jsonb_populate_record(null::kernel.object, a.record - 'id') o order by a.key
  loop
    -- What is there stays as it is, or an import would bring back a redacted secret.
    update kernel.object o set touched_at = given.touched_at where o.hash = given.hash;
    continue when found;
    insert into kernel.object (hash, size, content_type, touched_at, name)
    values (given.hash, given.size, kernel.require_content_type(given.content_type), given.touched_at, given.name)
    returning id into stored;
    insert into kernel.chunk (object_id, ordinal, digest, data)
    select stored, row_number() over (order by (a.record ->> 'ordinal')::integer) - 1, sha256(piece), piece
    from kernel.arrivals('chunk') a, decode(a.record ->> 'data', 'base64') piece
    where a.key > given.hash || '/' and a.key < given.hash || '0';

    if given.size > 256 * 1024 * 1024
      or given.size <> (select coalesce(sum(length(c.data)), 0) from kernel.chunk c where c.object_id = stored)
      or not exists (select from kj.get_contents(array[given.hash]))
    then
      perform kernel.refuse_export(format('the object %s does not have its size and hash', to_json(given.hash)));
    end if;
  end loop;
end $$;

comment on function kernel.take_objects is 'Store those of the export''s objects that are new, checking each against its hash.';

create or replace function kj.put_contents(contents bytea[])
returns void
language plpgsql security definer set search_path = ''
as $$
declare
  given record;
  added bigint;
begin
  perform kernel.actor();
  -- In the order of their hashes, so that two callers with the same bytes cannot deadlock.
  for given in select encode(sha256(data), 'hex') as hash, data from unnest(contents) data order by 1 loop
    perform pg_advisory_xact_lock(hashtextextended(given.hash, 0));
    -- What is there stays as it is, or saving a file again would bring back a redacted secret.
    update kernel.object o set touched_at = kernel.now() where o.hash = given.hash;
    continue when found;
    insert into kernel.object (hash, size, content_type, touched_at)
    values (given.hash, length(given.data), 'application/x-checkpoint', kernel.now())
    returning id into added;
    insert into kernel.chunk (object_id, ordinal, digest, data)
    select added, n, sha256(piece), piece
    from generate_series(0, (length(given.data) + 1048575) / 1048576 - 1) n,
      substr(given.data, n * 1048576 + 1, 1048576) piece;
  end loop;
end $$;

comment on function kj.put_contents is
  'Store versions of files for checkpoints to refer to. Each takes a lock, so give a few hundred at a time.';

create or replace function kj.upload_chunk(upload bigint, data bytea)
returns void
language plpgsql security definer set search_path = ''
as $$
begin
  perform kernel.grow_upload(upload, length(data));
  insert into kernel.chunk
  select upload, (select coalesce(max(c.ordinal) + 1, 0) from kernel.chunk c where c.object_id = upload) + n,
    sha256(piece), piece
  from generate_series(0, (length(data) + 1048575) / 1048576 - 1) n, substr(data, n * 1048576 + 1, 1048576) piece;
end $$;

comment on function kj.upload_chunk is 'Add bytes to an upload. They are stored in chunks of up to 1 MiB.';

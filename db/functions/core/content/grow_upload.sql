create or replace function kernel.grow_upload(upload bigint, bytes bigint)
returns void
language plpgsql
as $$
declare
  total bigint;
begin
  perform kernel.actor();
  update kernel.object set size = size + bytes, touched_at = kernel.now() where id = upload and hash is null
  returning size into total;
  if not found then
    raise 'upload % is not in progress', upload using errcode = 'KJ852', hint = 'start again with kj.begin_upload';
  -- Postgres can hash only what it holds in memory at once.
  elsif total > 256 * 1024 * 1024 then
    raise 'a stored object holds at most 256 MiB' using errcode = 'KJ853', hint = 'split it, or keep it in a file';
  end if;
end $$;

comment on function kernel.grow_upload is 'Lock an upload in progress, and count more bytes against its limit.';

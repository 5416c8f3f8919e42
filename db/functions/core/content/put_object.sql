create or replace function kj.put_object(data bytea, content_type text default 'application/octet-stream')
returns kj.objects
language plpgsql security definer set search_path = ''
as $$
declare
  upload bigint := kj.begin_upload(content_type);
begin
  perform kj.upload_chunk(upload, data);
  return kj.finish_upload(upload);
end $$;

comment on function kj.put_object is 'Store bytes in one call.';

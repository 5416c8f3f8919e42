create or replace function kj.begin_upload(content_type text default 'application/octet-stream')
returns bigint
language plpgsql security definer set search_path = ''
as $$
declare
  upload bigint;
begin
  perform kernel.actor();
  insert into kernel.object (content_type, touched_at) values (kernel.require_content_type(content_type), kernel.now())
  returning id into upload;
  return upload;
end $$;

comment on function kj.begin_upload is
  'Start storing bytes in pieces: kj.upload_chunk for each, then kj.finish_upload.';

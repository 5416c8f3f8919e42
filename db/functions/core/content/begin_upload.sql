create or replace function kj.begin_upload(content_type text default 'application/octet-stream', name text default null)
returns bigint
language plpgsql security definer set search_path = ''
as $$
declare
  upload bigint;
begin
  perform kernel.actor();
  if length(name) > 1024 then
    raise 'a file''s name holds at most 1024 characters' using errcode = 'KJ855', hint = 'give a shorter one, or none';
  end if;
  insert into kernel.object (content_type, name, touched_at)
  values (kernel.require_content_type(content_type), nullif(name, ''), kernel.now())
  returning id into upload;
  return upload;
end $$;

comment on function kj.begin_upload is
  'Start storing bytes in pieces: kj.upload_chunk for each, then kj.finish_upload. A model that is sent them is '
  'told the file''s name.';

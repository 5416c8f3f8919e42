create or replace function kj.latest_block(context text, content_type text, at_version bigint default null)
returns kj.block
language plpgsql stable security definer set search_path = ''
as $$
declare
  target bigint := kernel.find_context(context);
  wanted text := lower(content_type);
  latest bigint;
begin
  select r.block_id into latest
  from kernel.revisions(target, kernel.require_version(target, at_version)) r,
    lateral (select b.content_type from kernel.block b where b.id = r.block_id offset 0) b
  where r.status = 'done' and not r.excluded and wanted in (b.content_type, split_part(b.content_type, '/', 1) || '/*')
  order by r.position desc limit 1;
  if not found then
    raise 'this context has no block of type %', to_json(content_type)
      using errcode = 'KJ404', hint = 'give a type such as text/markdown or image/*; `kj block list --json` shows them';
  end if;
  return kj.block(context, latest, at_version);
end $$;

comment on function kj.latest_block is
  'The last finished, included block of a content type, such as text/vnd.abc or image/*.';

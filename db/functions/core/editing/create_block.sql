create or replace function kj.create_block(
  context text, content text, kind text default 'text', content_type text default null, after bigint default null,
  before bigint default null, parent bigint default null, content_hash text default null
)
returns bigint
language plpgsql security definer set search_path = ''
as $$
declare
  target bigint := kernel.lock_context(context);
  stored kernel.object;
begin
  if content_hash is not null then
    -- The lock keeps a collection from taking the object before this block refers to it.
    perform from kernel.object where hash = (kernel.find_object(content_hash)).hash for key share;
    stored := kernel.find_object(content_hash);
    kind := case kind when 'text' then 'media' else kind end;
  end if;
  if kind is null or kind not in ('text', 'instruction', 'notification', 'media')
    or (kind = 'media') <> (stored.id is not null) then
    raise 'a block of kind % cannot be made this way', to_json(kind) using errcode = 'KJ407',
      hint = 'use text, instruction or notification, or give stored content for media';
  end if;
  if parent is not null then
    perform kernel.find_revision(target, parent);
  end if;
  return kernel.add_block(
    target, kernel.actor(), case when kind in ('text', 'media') then 'user' else 'system' end::kernel.block_role,
    kind::kernel.block_kind, content, parent => parent, key => kernel.key_beside(target, after, before),
    content_type => kernel.require_content_type(coalesce(content_type, stored.content_type, 'text/plain')),
    stored_object => stored.id,
    detail => jsonb_strip_nulls(jsonb_build_object('hash', stored.hash, 'name', stored.name))
  );
end $$;

comment on function kj.create_block is
  'Add a block by the caller, at the end or beside another. With a content hash it is media.';

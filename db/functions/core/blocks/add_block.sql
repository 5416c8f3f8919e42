create or replace function kernel.add_block(
  target bigint, author integer, role kernel.block_role, kind kernel.block_kind, content text,
  status kernel.block_status default 'done', detail jsonb default null, parent bigint default null,
  key text default null, content_type text default 'text/plain', model_call bigint default null,
  stored_object bigint default null
)
returns bigint
language plpgsql
as $$
declare
  body bigint := kernel.store_body(content);
  taken bigint := kernel.next_version(target);
  moment timestamptz := kernel.now();
  added bigint;
begin
  insert into kernel.block (parent_id, model_call_id, created_at, author_id, role, kind, content_type, object_id)
  values (parent, model_call, moment, author, role, kind, content_type, stored_object)
  returning id into added;
  key := coalesce(key, kernel.mint_key(target, null, null, author));
  insert into kernel.revision
  values (target, taken, added, body, taken, moment, author, 'created', status, 0, false, key, nullif(detail, '{}'));
  return added;
end $$;

comment on function kernel.add_block is 'Add a block to a locked context, at its end unless given an ordering key.';

create or replace function kj.import_blocks(context text, blocks jsonb)
returns integer
language plpgsql security definer set search_path = '' set enable_seqscan = off set jit = off
as $$
declare
  target bigint := kernel.lock_import(context);
  source bigint := (select parent_id from kernel.context where id = target);
  importer integer := kernel.actor();
  moment timestamptz := kernel.now();
  tip kernel.head := (select h from kernel.head h where h.context_id = target);
  authors jsonb := '{}';
  added integer := 0;
  failed bigint[] := '{}';
  arrival record;
  given kj.incoming_block;
  block bigint;
  body bigint;
  stored bigint;
begin
  for arrival in select * from kernel.parents_first(blocks) loop
    given := arrival.block;
    block := coalesce(kernel.imported_id(target, given.key), kernel.imported_id(target, given.same_as));
    if block is not null and given.kind = 'tool_result' and given.status = 'error' then
      failed := failed || block;
    end if;
    continue when block is not null;
    given.status := coalesce(given.status, 'done');
    given.created_at := least(given.created_at, moment);
    if given.status not in ('done', 'error') then
      raise 'an imported block cannot be %', to_json(given.status)
        using errcode = 'KJX04', hint = 'import it once it has settled, as done or error';
    end if;

    -- What a fork shared with its parent is shared again, and so is its text unless the fork changed that.
    select b.id, (select y.id from kernel.body y where y.id = r.body_id and y.content = given.content) into block, body
    from kernel.imported_block i
    join kernel.block b on b.id = i.block_id and b.created_at = given.created_at
    join kernel.revision r on r.block_id = b.id and r.context_id = source and r.change = 'created'
    where i.context_id = source and i.key = given.key;
    if block is null then
      if not authors ? coalesce(given.author, '') then
        authors[coalesce(given.author, '')] := kernel.imported_author(given.author, given.author_kind)::text::jsonb;
      end if;
      stored := case when given.content_hash is not null then (kernel.find_object(given.content_hash)).id end;
      insert into kernel.block (parent_id, created_at, author_id, role, kind, content_type, object_id) values (
        kernel.imported_id(target, given.parent), given.created_at, authors[coalesce(given.author, '')]::integer,
        given.role::kernel.block_role, given.kind::kernel.block_kind,
        kernel.require_content_type(coalesce(given.content_type, 'text/plain')), stored
      ) returning id into block;
    end if;

    added := added + 1;
    tip.active_at := greatest(tip.active_at, given.created_at);
    insert into kernel.imported_block values (target, block, given.key);
    insert into kernel.revision values (
      target, tip.version + added, block, coalesce(body, kernel.store_body(given.content)), tip.version + added,
      moment, importer, 'created', given.status::kernel.block_status, 0, coalesce(given.excluded, false),
      kernel.append_key(tip.appends + arrival.place), kernel.imported_detail(target, given)
    );
  end loop;

  -- The head moves once: each update of it in one transaction would slow the next.
  if added > 0 then
    update kernel.head
    set version = version + added, appends = appends + jsonb_array_length(blocks), active_at = tip.active_at
    where context_id = target;
    perform kernel.note_change(target, 'imported', jsonb_build_object('blocks', added));
  end if;

  -- Codex tells a hook what a command printed, and only its rollout that the command failed.
  perform kernel.revise_block(target, r.block_id, importer, new_status => 'error')
  from (select distinct unnest(failed) as id) f, kernel.find_revision(target, f.id) r
  where r.status = 'done' and r.change = 'created';
  return added;
end $$;

comment on function kj.import_blocks is
  'Append those of a JSON array of kj.incoming_block whose keys are new to an imported context, and count them. '
  'A tool result that is there as done, and untouched, is marked as an error if it is given as one.';

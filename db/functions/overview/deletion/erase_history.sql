create or replace function kernel.erase_history(deleted bigint[], inout done kj.deletion, out hashes text[])
language plpgsql
as $$
declare
  -- For each context, the last version that is kept.
  kept bigint[] := array(
    select coalesce(s.upto, 0) from unnest(deleted) with ordinality d (context_id, place)
    left join kernel.still_read s using (context_id) order by d.place
  );
  blocks bigint[];
  bodies bigint[];
  unread bigint[];
  blank bigint := kernel.store_preamble('', '[]');
  preambles bigint[];
begin
  perform set_config('kj.erasing', pg_current_xact_id()::text, true);
  -- A fork has conversations of its own. The rows stay, since they name the model of each call.
  delete from kernel.entry e using kernel.conversation v where v.context_id = any (deleted) and e.conversation_id = v.id;
  preambles := array(select v.preamble_id from kernel.conversation v where v.context_id = any (deleted));
  update kernel.conversation v set preamble_id = blank, is_open = false
  where v.context_id = any (deleted) and v.preamble_id <> blank;
  preambles := array(
    select p.id from kernel.preamble p where p.id = any (preambles) and p.id <> blank for update skip locked
  );
  delete from kernel.preamble p
  where p.id = any (preambles) and not exists (select from kernel.conversation v where v.preamble_id = p.id);

  delete from kernel.delta d using unnest(deleted, kept) k (id, upto) where d.context_id = k.id and d.version > k.upto;
  delete from kernel.event e using unnest(deleted, kept) k (id, upto) where e.context_id = k.id and e.version > k.upto;
  with gone as (
    delete from kernel.revision r using unnest(deleted, kept) k (id, upto)
    where r.context_id = k.id and r.version > k.upto
    returning r.block_id, r.body_id
  )
  select array_agg(block_id), array_agg(body_id) into blocks, bodies from (select distinct * from gone) once;

  -- A filtered fork refers to blocks and their texts from revisions of its own.
  unread := array(
    select distinct b.id from unnest(blocks) b (id) where not exists (select from kernel.revision r where r.block_id = b.id)
  );
  done.blocks := cardinality(unread);
  with gone as (
    delete from kernel.body y using unnest(blocks, bodies) was (block_id, body_id)
    where y.id = was.body_id
      and not exists (select from kernel.revision r where (r.block_id, r.body_id) = (was.block_id, was.body_id))
    returning octet_length(y.content) as bytes, array(select kernel.hashes_in(y.content)) as named
  )
  select coalesce(sum(bytes), 0), array(select distinct unnest(named) from gone) into done.text_bytes, hashes from gone;
  -- The ledger refers to blocks, so each keeps a row, which has no text.
  hashes := hashes || array(
    select o.hash collate "default" from kernel.block b join kernel.object o on o.id = b.object_id where b.id = any (unread)
  );
  update kernel.block b set object_id = null where b.id = any (unread) and b.object_id is not null;
  perform set_config('kj.erasing', '', true);

  blocks := array(select unnest(blocks) union select r.block_id from kernel.revision r where r.context_id = any (deleted));
  done.kept_blocks := cardinality(blocks) - done.blocks;
  -- It may also have been the last to read a text that its source has since replaced.
  blocks := blocks || array(
    select later.block_id
    from (
      select l.context_id, min(l.upto) as first, max(l.upto) as last
      from unnest(deleted) id, kernel.lineage(id, null, 0) l group by l.context_id
    ) source
    join kernel.revision later on later.context_id = source.context_id and later.version > source.first
    where later.born_version <= source.last
  );
  delete from kernel.gist g where g.context_id = any (deleted);
  select kernel.drop_passages_of(array_agg(held.block_id), array_agg(held.body_id)) into done.index_entries
  from (select distinct p.block_id, p.body_id from kernel.passage p where p.block_id = any (blocks) offset 0) held
  where case when held.block_id in (select unnest(unread)) then true
    else kernel.reader_of(held.block_id, held.body_id) is null end;
end $$;

comment on function kernel.erase_history is
  'Delete the versions of deleted contexts that no living fork can see, with their texts and index entries. Gives the '
  'hashes that those named. The caller holds the indexer''s lock.';

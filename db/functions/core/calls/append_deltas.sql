create or replace function kj_worker.append_deltas(
  contexts bigint[], fences bigint[], blocks bigint[], kinds text[], texts text[]
)
returns bigint[]
language plpgsql security definer set search_path = '' set plan_cache_mode = force_generic_plan set enable_seqscan = off
as $$
declare
  written bigint[] := array_fill(null::bigint, array[cardinality(contexts)]);
  versions bigint[] := written;
  held bigint[];
begin
  perform kernel.require_service();
  perform set_config('kj.quiet', 'on', true);
  -- Each context is tried once, so none of its items can overtake an earlier one that was skipped.
  select array_agg(h.fence order by item.place) into held
  from unnest(contexts) with ordinality item (context_id, place)
  left join (
    select h.* from (select distinct * from unnest(contexts, fences)) lease (context_id, fence), lateral (
      select h.context_id, h.fence from kernel.head h
      where (h.context_id, h.fence) = (lease.context_id, lease.fence) for no key update skip locked
    ) h
  ) h using (context_id);

  for i in 1 .. cardinality(contexts) loop
    continue when held[i] is distinct from fences[i];
    if blocks[i] is null then
      written[i] := kernel.add_round_block(
        kernel.lock_turn(contexts[i], fences[i]), kinds[i]::kernel.block_kind, texts[i], 'running'
      );
    else
      versions[i] := kernel.next_version(contexts[i]);
      written[i] := blocks[i];
    end if;
  end loop;
  insert into kernel.delta
  select * from unnest(contexts, versions, blocks, texts) item (context_id, version) where version is not null;
  return written;
end $$;

comment on function kj_worker.append_deltas is
  'Store one batch of text for many streams, opening a block where none is given. Returns each item''s block, or null '
  'where its context was locked or its lease lost.';

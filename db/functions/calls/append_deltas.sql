create or replace function kj_worker.append_deltas(
  contexts bigint[], fences bigint[], blocks bigint[], kinds text[], texts text[]
)
returns bigint[]
language plpgsql security definer set search_path = ''
as $$
declare
  written bigint[] := array_fill(null::bigint, array[cardinality(contexts)]);
  skipped bigint[] := '{}';
begin
  perform kernel.require_service();
  perform set_config('kj.quiet', 'on', true);
  for i in 1 .. cardinality(contexts) loop
    continue when contexts[i] = any (skipped);
    perform from kernel.head where context_id = contexts[i] and fence = fences[i] for no key update skip locked;
    if not found then
      -- Its later items wait too, or they could overtake this one.
      skipped := skipped || contexts[i];
    elsif blocks[i] is null then
      written[i] := kernel.add_round_block(
        kernel.lock_turn(contexts[i], fences[i]), kinds[i]::kernel.block_kind, texts[i], 'running'
      );
    else
      insert into kernel.delta values (contexts[i], kernel.next_version(contexts[i]), blocks[i], texts[i]);
      written[i] := blocks[i];
    end if;
  end loop;
  return written;
end $$;

comment on function kj_worker.append_deltas is
  'Store one batch of text for many streams, opening a block where none is given. Returns each item''s block, or null '
  'where its context was locked or its lease lost.';

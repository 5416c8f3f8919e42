create or replace function kernel.read_selectors(target bigint, at_version bigint, total bigint, selectors text[])
returns table (selector text, places int8range, block_id bigint, kind kernel.block_kind)
language plpgsql stable
as $$
declare
  low bigint;
  high bigint;
begin
  for selector in select btrim(word)
    from unnest(selectors) list, regexp_split_to_table(coalesce(list, ''), ',') word loop
    select null, null, null into places, block_id, kind;
    low := kernel.range_bound(btrim(split_part(selector, ':', 1)), 0, total);
    high := kernel.range_bound(btrim(split_part(selector, ':', 2)), total, total);
    if selector ~ '^[0-9]{1,18}$' then
      block_id := (kernel.find_revision(target, selector::bigint, at_version)).block_id;
    elsif selector = any (enum_range(null::kernel.block_kind)::text[]) then
      kind := selector::kernel.block_kind;
    elsif selector !~ '^[^:]*:[^:]*$' or low is null or high is null then
      raise '% is not a range, a block id or a kind', to_json(selector) using errcode = 'KJ701',
        hint = 'write a range like 10:end-5, or use one of: '
          || array_to_string(enum_range(null::kernel.block_kind), ', ');
    elsif low > high or high > total then
      raise 'the range % runs from % to %, in a context of % blocks', selector, low, high, total
        using errcode = 'KJ702',
        hint = 'ranges count from 0 and leave out their end; `kj block list` numbers the blocks';
    else
      places := int8range(low, high);
    end if;
    return next;
  end loop;
end $$;

comment on function kernel.read_selectors is
  'Parse half-open ranges, block ids and kinds, each alone or separated by commas.';

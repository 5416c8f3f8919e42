create or replace function kernel.sieve_of(
  context text, subtree text, author text, kinds text[], since timestamptz, until timestamptz
)
returns kernel.sieve
language plpgsql stable set enable_seqscan = off
as $$
declare
  sieve kernel.sieve;
  known text[] := enum_range(null::kernel.block_kind);
  root bigint := case when subtree is not null then kernel.find_context(subtree) end;
  only_one bigint := case when context is not null then kernel.find_context(context) end;
begin
  if not kinds <@ known then
    raise '% is not a kind of block', (select coalesce(to_json(k)::text, 'null') from unnest(kinds) k
      where k is null or k <> all (known) limit 1)
      using errcode = 'KJF03', hint = 'use ' || array_to_string(known, ', ');
  end if;
  sieve.kinds := coalesce(nullif(kinds, '{}'), array_remove(known, 'instruction'));
  sieve.author_id := case when author is not null then kernel.find_character(author) end;
  sieve.since := since;
  sieve.until := until;
  if coalesce(root, only_one) is null then
    return sieve;
  end if;

  sieve.readers := case
    when root is null then array[only_one]
    else array(select id from kernel.descendants(root) where id = coalesce(only_one, id))
  end;
  -- Every block that they read, and a few that they have removed, which kernel.reader_of weeds out.
  with line as (
    select l.context_id, max(l.upto) as upto
    from unnest(sieve.readers) reader, kernel.lineage(reader, null, 0) l group by l.context_id
  ), part as (
    select array_agg(r.block_id) as blocks, max(r.created_at) as newest
    from line, lateral (
      select v.block_id, v.created_at from kernel.revision v
      where v.context_id = line.context_id and v.version <= line.upto and v.change = 'created' offset 0
    ) r
    group by r.block_id / 1024
  )
  select array(select context_id from line), array(select unnest(blocks) from part order by 1),
    array(select (blocks, newest)::kernel.sieve_part from part order by newest desc),
    -- Matches are read newest first. Without this, a search of old contexts would pass over all that was said since.
    least(until, (select max(newest) from part) + interval '1 microsecond')
  into sieve.lineage, sieve.blocks, sieve.parts, sieve.until;
  return sieve;
end $$;

comment on function kernel.sieve_of is 'Resolve a search''s filters. Instructions pass only when their kind is named.';

create or replace function kernel.fit_instructions(target bigint, room bigint)
returns text
language sql stable
as $$
  with told as (
    select r.block_id, r.position, kernel.content(r) as content from kernel.revisions(target) r
    where not r.excluded and (select b.kind from kernel.block b where b.id = r.block_id) = 'instruction'
  ), shared as (
    select case when sum(octet_length(content)) > room * 2 / 3
      then greatest(kernel.fair_share(array_agg(octet_length(content)::bigint), room / 2), 1000) end as share
    from told
  )
  select coalesce(string_agg(kernel.shorten(content, share, block_id), e'\n\n' order by position), '') from told, shared
$$;

comment on function kernel.fit_instructions is
  'A context''s system prompt, with its longest blocks cut if it would take over two thirds of the room.';

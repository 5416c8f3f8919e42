create or replace function kernel.passes(
  p kernel.passage, kinds kernel.block_kind[], author integer, since timestamptz, until timestamptz
)
returns boolean
language sql stable
as $$
  select p.kind = any (kinds)
    and (author is null or p.author_id = author)
    and (since is null or p.created_at >= since) and (until is null or p.created_at < until)
$$;

comment on function kernel.passes is 'Whether a passage passes a search''s filters of kind, author and time. It is inlined.';

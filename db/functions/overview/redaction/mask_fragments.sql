create or replace function kernel.mask_fragments(block bigint, content text, secret text)
returns void
language plpgsql
as $$
declare
  clean text := kernel.masked(content, secret);
begin
  -- Deltas are masked and not dropped, so the feed stays whole for a follower that is behind.
  with piece as (
    select d.context_id, d.version, d.text,
      sum(length(d.text)) over (partition by d.context_id order by d.version desc)::integer as from_end
    from kernel.delta d
    where d.block_id = block and d.context_id in (select r.context_id from kernel.revision r where r.block_id = block)
  )
  update kernel.delta d set text = left(right(clean, p.from_end), length(p.text))
  from piece p
  where (d.context_id, d.version) = (p.context_id, p.version)
    and (select right(mask_fragments.content, length(s.rest)) = s.rest
      from (select string_agg(text, '' order by version) as rest from piece) s);

  update kernel.body y set content = left(clean, length(y.content))
  where y.id in (select r.body_id from kernel.revision r where r.block_id = block)
    and y.content <> mask_fragments.content and starts_with(mask_fragments.content, y.content);
end $$;

comment on function kernel.mask_fragments is
  'Mask the pieces that one text of a block grew from, each of which may hold only part of the secret.';

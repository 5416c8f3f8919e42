create or replace function kernel.excerpts(source bigint, blocks jsonb, piece_bytes bigint, pieces integer)
returns table (place bigint, block bigint, excerpt text)
language sql stable
as $$
  with told as materialized (
    select listed.place, b.id, b.role = 'user' as is_said,
      format('[block %s, %s, %s]', b.id, kernel.name_of(b.author_id), concat_ws(
        ' ', b.kind, r.detail ->> 'task', r.detail ->> 'tool', r.detail ->> 'name'
      )) as heading,
      concat_ws(e'\n', nullif(kernel.content(r), ''), (
        select c.text from kernel.model_copy c where c.hash = kernel.attached_hash(r)
      )) as content
    from jsonb_array_elements_text(blocks) with ordinality listed (id, place)
    join kernel.revisions(source) r on r.block_id = listed.id::bigint
    cross join lateral (select * from kernel.block b where b.id = r.block_id offset 0) b
  ), total as (
    -- No excerpt passes half a piece, and pieces are filled in order, so each is at least half full.
    select piece_bytes * (pieces + 1) / 2 as bytes
  ), kept as (
    select * from (
      -- What people said outlasts what the model did. The note of a gap is reckoned with each heading.
      select *, sum(heading_bytes + least(octet_length(content), 300))
        over (order by place = jsonb_array_length(blocks) desc, is_said desc, place desc) as least_bytes
      from told, lateral (select octet_length(heading) + 32) sized (heading_bytes)
    ) ranked, total
    where least_bytes <= total.bytes or place = jsonb_array_length(blocks)
  ), shared as (
    select greatest(300, least(
      kernel.fair_share(array_agg(octet_length(content)::bigint), min(bytes) - sum(heading_bytes)),
      case when sum(octet_length(content) + heading_bytes) > piece_bytes then piece_bytes / 2 - 100 end
    )) as share
    from kept
  )
  select place, id, concat_ws(
    e'\n', '[' || nullif(place - 1 - lag(place, 1, 0::bigint) over (order by place), 0) || e' blocks are left out]\n',
    heading, kernel.shorten(content, share, id)
  )
  from kept, shared
$$;

comment on function kernel.excerpts is
  'Some blocks as a transcript that fits in so many pieces. The longest are cut alike; if that is not enough, the '
  'oldest are left out.';

create or replace function kj.largest_contexts(most integer default 10)
returns table (
  context text, context_id uuid, state text, active_at timestamptz, bytes bigint, block_bytes bigint,
  object_bytes bigint, checkpoint_bytes bigint, index_bytes bigint
)
language sql stable security definer set search_path = '' set jit = off set work_mem = '64MB'
as $$
  with written as materialized (
    -- A fork is younger than its source, so a text was written in the oldest context that has it.
    select r.block_id, r.body_id, min(r.context_id) as context_id from kernel.revision r group by 1, 2
  ), held (context_id, object_id, is_checkpoint) as (
    select w.context_id, b.object_id, false from written w join kernel.block b on b.id = w.block_id
    where b.object_id is not null
    union
    select w.context_id, o.id, false
    from written w join kernel.body y on y.id = w.body_id, kernel.hashes_in(y.content) named
    join kernel.object o on o.hash = named collate "C"
    where exists (select from kernel.object o where o.content_type <> 'application/x-checkpoint')
    union
    select k.context_id, unnest(array[f.before_id, o.id]), true
    from kernel.file_change f join kernel.checkpoint k on k.id = f.checkpoint_id
    left join kernel.object o on o.hash = f.after_hash collate "C"
  ), part (context_id, kind, bytes) as (
    select r.context_id, 'block', sum(pg_column_size(r.*)) from kernel.revision r group by 1
    union all
    select w.context_id, 'block', sum(pg_column_size(y.content))
    from written w join kernel.body y on y.id = w.body_id group by 1
    union all
    select h.context_id, case when h.is_checkpoint then 'checkpoint' else 'object' end, sum(pg_column_size(c.data))
    from (select context_id, object_id, bool_and(is_checkpoint) as is_checkpoint from held group by 1, 2) h
    join kernel.chunk c using (object_id) group by 1, 2
    union all
    select w.context_id, 'index', sum(pg_column_size(p.words))
    from written w join kernel.passage p using (block_id, body_id) group by 1
  )
  select c.label::text collate "default", c.uid, case when c.deleted_at is null then c.state else 'deleted' end,
    h.active_at, sum(p.bytes)::bigint,
    coalesce(sum(p.bytes) filter (where p.kind = 'block'), 0)::bigint,
    coalesce(sum(p.bytes) filter (where p.kind = 'object'), 0)::bigint,
    coalesce(sum(p.bytes) filter (where p.kind = 'checkpoint'), 0)::bigint,
    coalesce(sum(p.bytes) filter (where p.kind = 'index'), 0)::bigint
  from part p join kernel.context c on c.id = p.context_id join kernel.head h on h.context_id = c.id
  group by c.id, h.active_at
  order by 5 desc, c.id
  limit most
$$;

comment on function kj.largest_contexts is
  'The contexts that hold the most, in bytes as stored. Inherited text counts where it was written, and an object for '
  'each that holds it. A deleted context is listed for what others still read. It reads every text.';

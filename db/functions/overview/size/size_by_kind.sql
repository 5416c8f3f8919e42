create or replace function kj.size_by_kind()
returns table (kind text, bytes bigint)
language sql stable security definer set search_path = ''
as $$
  with saved (bytes) as (
    -- Checkpoints keep files' versions in the content store.
    select coalesce(sum(pg_column_size(c.data)), 0)
    from kernel.object o join kernel.chunk c on c.object_id = o.id where o.content_type = 'application/x-checkpoint'
  ), ours (kind, bytes) as (
    select t.kind, sum(t.bytes) + case t.kind when 'checkpoints' then saved.bytes when 'objects' then -saved.bytes else 0 end
    from kj.table_sizes() t, saved group by t.kind, saved.bytes
  )
  select kind, bytes::bigint from (
    select * from ours
    union all
    select 'Postgres''s own', pg_database_size(current_database()) - (select sum(bytes) from ours)
  ) every_kind
  order by bytes desc, kind
$$;

comment on function kj.size_by_kind is
  'Where the database''s disk space is, largest first. It includes room that deleted rows have left for new ones.';

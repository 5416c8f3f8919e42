create or replace function kj.collect_objects(
  older_than interval default '1 hour', out objects bigint, out bytes bigint
)
language plpgsql security definer set search_path = ''
as $$
declare
  cutoff timestamptz := kernel.now() - older_than;
  unused bigint[];
begin
  perform kernel.actor();
  -- Skips what a block being written has locked. The delete then looks again, for one that just committed.
  unused := array(select id from kernel.object o where touched_at <= cutoff
    and not exists (select from kernel.block b where b.object_id = o.id) for update skip locked);
  with mentioned as (
    select (regexp_matches(content, '[0-9a-f]{64}', 'g'))[1] as hash
    from (select content from kernel.body union all select content from kernel.drift where state = 'staged') texts
    where cardinality(unused) > 0
  ), gone as (
    delete from kernel.object o
    where o.id = any (unused) and not exists (select from kernel.block b where b.object_id = o.id)
      and not exists (select from kernel.file_change f where f.before_id = o.id)
      and not exists (select from kernel.desktop_objects d where d.hash = o.hash collate "default")
      and not exists (select from mentioned m where m.hash = o.hash collate "default")
    returning size
  )
  select count(*), coalesce(sum(size), 0) into objects, bytes from gone;
end $$;

comment on function kj.collect_objects is
  'Delete old objects and abandoned uploads that no block refers to, as media or by the whole hash in any revision''s '
  'text.';

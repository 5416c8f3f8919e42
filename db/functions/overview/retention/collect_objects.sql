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
  select * into objects, bytes from kernel.delete_unused(unused);
end $$;

comment on function kj.collect_objects is
  'Delete old objects and abandoned uploads that no checkpoint or block refers to, as media or by the whole hash in '
  'any revision''s text.';

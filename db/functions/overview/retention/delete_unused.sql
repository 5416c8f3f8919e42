create or replace function kernel.delete_unused(candidates bigint[], out objects bigint, out bytes bigint)
language sql
as $$
  with mentioned as (
    select kernel.hashes_in(content) as hash
    from (select content from kernel.body union all select content from kernel.drift where state = 'staged') texts
    where cardinality(candidates) > 0
  ), gone as (
    delete from kernel.object o
    where o.id = any (candidates) and not exists (select from kernel.block b where b.object_id = o.id)
      and not exists (select from kernel.file_change f where f.before_id = o.id)
      and not exists (select from kernel.file_change f where f.after_hash = o.hash collate "default")
      and not exists (select from kernel.desktop_objects d where d.hash = o.hash collate "default")
      and not exists (select from kernel.protected_objects p where p.hash = o.hash collate "default")
      and not exists (select from kernel.artefact_part p where p.object_id = o.id)
      and not exists (select from kernel.artefact_input i where i.object_id = o.id)
      and not exists (select from mentioned m where m.hash = o.hash collate "default")
    returning size
  )
  select count(*), coalesce(sum(size), 0)::bigint from gone
$$;

comment on function kernel.delete_unused is 'Delete those of some locked objects that nothing refers to.';

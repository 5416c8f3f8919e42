create or replace view kernel.still_read as
with recursive reader (id, upto) as (
  select fork.base_id, max(fork.base_version)
  from kernel.context fork join kernel.context base on base.id = fork.base_id
  where fork.deleted_at is null and base.deleted_at is not null
  group by fork.base_id
  union
  select base.id, least(reader.upto, fork.base_version)
  from reader
  join kernel.context fork using (id)
  join kernel.context base on base.id = fork.base_id and base.deleted_at is not null
)
select id as context_id, max(upto) as upto from reader group by id;

comment on view kernel.still_read is
  'The deleted contexts that a living fork reads through, and the last version of each that any of them can see.';

create or replace function kernel.sample_prose(target bigint)
returns table (block_id bigint, body_id bigint, role kernel.block_role)
-- Without statistics the planner would fetch and sort the whole context to find its two ends.
language plpgsql stable set enable_seqscan = off set enable_bitmapscan = off
as $$
declare
  line record;
  lineage bigint[] := array(select l.context_id from kernel.lineage(target, null, 0) l);
begin
  -- A fork is about what was said in it. Only while that is nothing is it about what it inherits.
  for line in select * from kernel.lineage(target, null, 0) loop
    return query
    with prose as not materialized (
      select r.version, r.block_id, r.body_id, b.role
      from kernel.revision r, lateral (select * from kernel.block b where b.id = r.block_id offset 0) b
      where r.context_id = line.context_id and r.version <= line.upto and r.body_id is not null and r.status = 'done'
        and r.change <> 'removed' and b.kind in ('text', 'drift', 'task') and b.role <> 'system'
        and not kernel.is_unattended_prompt(r)
    )
    select distinct ends.block_id, ends.body_id, ends.role
    from (
      (select * from prose order by version limit 10) union (select * from prose order by version desc limit 30)
    ) ends
    where kernel.reader_of(ends.block_id, ends.body_id, array[target], lineage) is not null
    order by ends.block_id;
    exit when found;
  end loop;
end $$;

comment on function kernel.sample_prose is
  'The first and the latest things said in a context, which its gist is drawn from.';

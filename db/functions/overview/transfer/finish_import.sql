create or replace function kj.finish_import()
returns table (context text, context_id uuid, source_id text, blocks bigint, is_new boolean, is_copy boolean)
language plpgsql security definer
-- The staged rows have no statistics.
set search_path = '' set jit = off set enable_seqscan = off
as $$
declare
  copied text[];
  is_known boolean;
  contexts bigint[];
begin
  perform kernel.require_importer();
  perform pg_advisory_xact_lock(hashtextextended('kaijutsu.import', 0));
  select array_agg(e.key) filter (where e.context_id is not null), bool_and(e.is_current) into copied, is_known
  from kernel.earlier_arrivals() e;

  if is_known is null then
    perform kernel.refuse_export('it holds no context');
  elsif is_known then
    return query
    select c.label::text collate "default", c.uid, e.key,
      (select count(*) from kernel.revisions(c.id)), false, false
    from kernel.earlier_arrivals() e join kernel.context c on c.id = e.context_id order by c.id;
  else
    perform kernel.take_names();
    perform kernel.take_objects();
    contexts := kernel.take_contexts();
    perform kernel.take_usage();
    perform kernel.take_history(contexts);
    perform kernel.take_ledger();
    perform kernel.take_checkpoints();
    return query
    select c.label::text collate "default", c.uid, a.key collate "default",
      case when c.deleted_at is null then kernel.settle_arrival(c.id) end, true, coalesce(a.key = any (copied), false)
    from kernel.arrivals('context') a join kernel.context c on c.id = a.local_id order by c.id;
  end if;
  -- With any that a caller committed and never finished.
  delete from kernel.arrival;
exception when data_exception or integrity_constraint_violation or program_limit_exceeded then
  perform kernel.refuse_export(sqlerrm);
end $$;

comment on function kj.finish_import is
  'Take in the whole export that this transaction has staged, and list its contexts. Nothing in it runs. If all of them '
  'are here already, nothing is added. `is_copy` marks one of which an earlier state is here too. `blocks` is '
  'null for one that arrives deleted.';

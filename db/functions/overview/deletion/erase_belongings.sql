create or replace function kernel.erase_belongings(deleted bigint[])
returns text[]
language plpgsql
as $$
declare
  -- What a fork inherited keeps its evidence and its figures.
  records bigint[] := array(
    select e.id from kernel.evidence e
    where e.context_id = any (deleted) and not exists (select from kernel.revision r where r.block_id = e.block_id)
  );
  hashes text[] := array(
    select e.hash from kernel.evidence e where e.id = any (records)
    union select a.detail from kernel.desktop_action a where a.evidence_id = any (records)
    union select b.diff_hash from kernel.brief b where b.context_id = any (deleted)
    union select f.value ->> 'hash' from kernel.originals o, jsonb_each(o.described -> 'files') f
    where o.context_id = any (deleted)
  );
begin
  perform kernel.release_job(j) from kernel.job j where j.context_id = any (deleted);
  perform kernel.forget_session_rules(id) from unnest(deleted) id;
  -- The budgets above it have holds of their own, and so still count what it spent.
  delete from kernel.budget where context_id = any (deleted);
  delete from kernel.reading where context_id = any (deleted);
  delete from kernel.relayed_ask where context_id = any (deleted);
  update kernel.assignment set owes_report = false where context_id = any (deleted) and owes_report;
  update kernel.character set log_id = null where log_id = any (deleted);
  update kernel.drift set content = null where source_id = any (deleted) and content is not null;
  update kernel.summary set arguments = '{}' where scribe_id = any (deleted);

  delete from kernel.attachment where context_id = any (deleted);
  delete from kernel.draft where context_id = any (deleted);
  delete from kernel.unsaved_edit where context_id = any (deleted);
  delete from kernel.mirror where context_id = any (deleted);
  delete from kernel.imported_block where context_id = any (deleted);
  delete from kernel.origin where context_id = any (deleted);

  delete from kernel.notice_post p using kernel.notice n
  where n.id = p.notice_id and (n.context_id = any (deleted) or n.loop_id = any (deleted));
  delete from kernel.notice where context_id = any (deleted) or loop_id = any (deleted);
  -- The row stays, as the record of its due time.
  update kernel.schedule_run set context_id = null, job_id = null, turn_id = null, body = null, note = null, changed = null
  where context_id = any (deleted);
  update kernel.schedule_run r set note = null, turn_id = null
  from kernel.turn t where t.id = r.turn_id and t.context_id = any (deleted);
  update kernel.schedule_run set job_id = null where job_id = any (deleted);
  delete from kernel.pass where loop_id = any (deleted);
  delete from kernel.loop_task where loop_id = any (deleted);
  update kernel.loop set earlier_id = null where earlier_id = any (deleted);
  delete from kernel.loop where context_id = any (deleted);
  delete from kernel.comparison where try_id = any (deleted);
  delete from kernel.attempt where try_id = any (deleted);
  update kernel.attempt set output = null, excerpt = null where context_id = any (deleted);
  delete from kernel.try where context_id = any (deleted);
  delete from kernel.originals where context_id = any (deleted);
  delete from kernel.brief where context_id = any (deleted);
  delete from kernel.desktop_action where evidence_id = any (records);
  delete from kernel.evidence where id = any (records);
  delete from kernel.metric m
  where m.context_id = any (deleted) and not exists (select from kernel.revision r where r.block_id = m.block_id);
  return hashes;
end $$;

comment on function kernel.erase_belongings is
  'Delete what each feature keeps for contexts whose history is erased, and give the hashes that it named. A new table '
  'that refers to a context gets a line here, or a reason in tests/operations/test_deletion.py.';

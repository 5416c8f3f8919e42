create or replace view kj.summaries as
select scribe.uid as id, source.label as source, s.source_version, s.source_blocks, s.blocks_left_out, s.state,
  s.drift_id, child.uid as child_id, s.error, s.hint, s.created_at
from kernel.summary s
join kernel.context scribe on scribe.id = s.scribe_id
join kernel.context source on source.id = s.source_id
left join kernel.context child on child.id = s.child_id;

comment on view kj.summaries is
  'Summaries for drift and compaction: pending, done or failed. `id` is the context that wrote it.';

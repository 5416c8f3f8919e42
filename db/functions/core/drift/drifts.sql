create or replace view kj.drifts as
select d.id, d.kind, source.label as source, source.uid as source_id, d.source_version, target.label as target,
  target.uid as target_id, author.name as author, d.state, d.block_id, d.source_blocks, d.content as staged_content,
  scribe.uid as summary_id, s.error, d.created_at, d.delivered_at
from kernel.drift d
join kernel.context source on source.id = d.source_id
join kernel.context target on target.id = d.target_id
join kernel.character author on author.id = d.author_id
left join kernel.summary s on s.drift_id = d.id
left join kernel.context scribe on scribe.id = s.scribe_id;

comment on view kj.drifts is
  'The edges along which content went between contexts: summarising, staged, delivered, lost, failed or cancelled.';

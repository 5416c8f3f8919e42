create or replace function kernel.finish_compaction(summary kernel.summary, continuation text)
returns bigint
language plpgsql
as $$
declare
  source kernel.context := (select c from kernel.context c where c.id = summary.source_id);
  newest_turn bigint[];
  child kernel.context;
begin
  perform kernel.lock_context(source.uid::text, even_archived => true);
  if kernel.require_version(source.id, null) <> summary.source_version then
    raise '% changed while it was being summarised, so no fork was made', to_json(source.label)
      using errcode = 'KJ705', hint = 'compact it again once it is quiet';
  end if;

  newest_turn := array(
    select (s.revision).block_id
    from (select *, max(passage) filter (where is_prompt) over () as newest from kernel.sendable(source.id)) s
    where s.passage >= s.newest order by (s.revision).position
  );
  child := kernel.branch(source.id, summary.source_version, summary.arguments ->> 'label', newest_turn || array(
    select r.block_id from kernel.revisions(source.id) r
    where r.block_id <> all (newest_turn) and not r.excluded and (
      r.detail ->> 'task' in ('open', 'in_progress') or (select kind from kernel.block where id = r.block_id) = 'instruction'
    )
  ), summary.arguments ->> 'model');

  perform kernel.add_block(
    child.id, (select performer_id from kernel.context where id = summary.scribe_id), 'user', 'drift', continuation,
    detail => kernel.provenance(source.id, summary.source_version, summary.source_blocks) || '{"drift": "continuation"}',
    key => kernel.key_beside(child.id, null, newest_turn[1]), content_type => 'text/markdown'
  );
  update kernel.context set forked_version = kernel.require_version(child.id, null),
    sandbox = sandbox or coalesce((summary.arguments ->> 'sandbox')::boolean, false)
  where id = child.id;
  if summary.arguments ->> 'prompt' is not null then
    perform kj.drive(child.uid::text, summary.arguments ->> 'prompt');
  end if;
  return child.id;
end $$;

comment on function kernel.finish_compaction is 'Make the compacted fork, provided that its source has not moved.';

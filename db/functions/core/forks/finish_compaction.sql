create or replace function kernel.finish_compaction(summary kernel.summary, continuation text)
returns bigint
language plpgsql
as $$
declare
  source kernel.context := kernel.lock_summarised(summary);
  newest_turn bigint[] := array(
    select (s.revision).block_id
    from (select *, max(passage) filter (where is_prompt) over () as newest from kernel.sendable(source.id)) s
    where s.passage >= s.newest order by (s.revision).position
  );
  child kernel.context := kernel.branch(
    source.id, summary.source_version, summary.arguments ->> 'label',
    array(select distinct unnest(newest_turn || kernel.standing_blocks(source.id))), summary.arguments ->> 'model'
  );
begin
  perform kernel.add_continuation(child.id, summary, continuation, newest_turn[1]);
  update kernel.context set sandbox = true where id = child.id and summary.arguments @> '{"sandbox": true}';
  if summary.arguments ->> 'prompt' is not null then
    perform kj.drive(child.uid::text, summary.arguments ->> 'prompt');
  end if;
  return child.id;
end $$;

comment on function kernel.finish_compaction is 'Make the compacted fork, provided that its source has not moved.';

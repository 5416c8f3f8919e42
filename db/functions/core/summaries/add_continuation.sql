create or replace function kernel.add_continuation(child bigint, summary kernel.summary, content text, before bigint)
returns void
language plpgsql
as $$
begin
  perform kernel.add_block(
    child, (select performer_id from kernel.context where id = summary.scribe_id), 'user', 'drift', content,
    detail => kernel.provenance(summary.source_id, summary.source_version, summary.source_blocks)
      || '{"drift": "continuation"}',
    key => kernel.key_beside(child, null, before), content_type => 'text/markdown'
  );
  update kernel.context set forked_version = kernel.require_version(child, null) where id = child;
end $$;

comment on function kernel.add_continuation is 'Give a new fork the summary of what it left behind.';

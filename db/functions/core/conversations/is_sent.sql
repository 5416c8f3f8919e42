create or replace function kernel.is_sent(block kernel.block, revision kernel.revision)
returns boolean
language sql immutable
as $$
  select not revision.excluded and case
    when block.kind in ('instruction', 'error') or revision.detail ? 'aside' then false
    when block.kind in ('tool_call', 'tool_result') then revision.status in ('done', 'error')
    else revision.status = 'done'
  end
$$;

comment on function kernel.is_sent is
  'Whether a block belongs among the messages sent to a model. Instructions go in the preamble; errors and asides are '
  'for people.';

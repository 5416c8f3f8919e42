create or replace function kernel.provenance(source bigint, at_version bigint, blocks bigint[])
returns jsonb
language sql stable
as $$
  select jsonb_strip_nulls(
    jsonb_build_object('from', label, 'source_id', uid, 'source_version', at_version, 'source_blocks', blocks)
  )
  from kernel.context where id = source
$$;

comment on function kernel.provenance is 'The detail that says where a drift block came from.';

create or replace function kernel.deliver(drift bigint)
returns void
language plpgsql
as $$
declare
  staged kernel.drift := (select d from kernel.drift d where d.id = deliver.drift);
  addressee kernel.context := (select c from kernel.context c where c.id = staged.target_id);
  is_lost boolean := addressee.state = 'archived';
  target bigint := case when is_lost then kernel.lost_and_found() else addressee.id end;
  landed bigint := kernel.add_block(
    target, staged.author_id, 'user', 'drift', staged.content, content_type => 'text/markdown',
    detail => kernel.provenance(staged.source_id, staged.source_version, staged.source_blocks)
      || jsonb_strip_nulls(
        jsonb_build_object('drift', staged.kind, 'meant_for', case when is_lost then addressee.label end)
      )
  );
begin
  update kernel.drift d
  set state = case when is_lost then 'lost' else 'delivered' end, content = null, block_id = landed,
    delivered_at = kernel.now()
  where d.id = staged.id;
  perform kernel.enqueue_rc(target, 'drift');
end $$;

comment on function kernel.deliver is
  'Turn a staged drift into a block of its locked target, or of lost+found. It starts no turn.';

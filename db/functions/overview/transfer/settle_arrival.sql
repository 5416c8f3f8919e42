create or replace function kernel.settle_arrival(target bigint)
returns bigint
language plpgsql
as $$
declare
  unsettled kernel.revision;
  blocks bigint := (select count(*) from kernel.revisions(target));
begin
  for unsettled in
    select * from kernel.revisions(target) r where r.status not in ('done', 'error') order by r.position
  loop
    perform kernel.revise_block(
      target, unsettled.block_id, kernel.actor(),
      kernel.content_seen(target, unsettled) || (
        select case b.kind when 'tool_result' then
          e'\n[Outcome unknown: this was still running when the context was exported.]' else '' end
        from kernel.block b where b.id = unsettled.block_id
      ),
      'error', more_detail => '{"interrupted": true}'
    );
  end loop;
  update kernel.turn t
  set end_version = kernel.record_event(target, 'turn', jsonb_build_object('turn', t.id, 'state', t.state))
  where t.context_id = target and t.end_version is null;
  perform kernel.note_change(target, 'imported', jsonb_build_object('blocks', blocks));
  return blocks;
end $$;

comment on function kernel.settle_arrival is
  'End in an imported context''s feed what was under way when it was exported. Gives how many blocks it has.';

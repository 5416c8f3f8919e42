create or replace function kernel.finish_rotation(summary kernel.summary, note text)
returns bigint
language plpgsql
as $$
declare
  source kernel.context := kernel.lock_summarised(summary);
  successor kernel.context;
begin
  perform kernel.archive(source.id);
  successor := kernel.branch(source.id, summary.source_version, source.label, kernel.standing_blocks(source.id), null);
  -- It takes the predecessor's place whole, and so keeps its director and its reviewer.
  update kernel.context set seat = source.seat, creator_id = source.creator_id where id = successor.id;
  perform kernel.add_continuation(successor.id, summary, note, null);
  perform kernel.enqueue_rc(successor.id, 'rotate');

  perform set_config('kj.actor', source.performer_id::text, true);
  perform kj.handoff_note(format(e'From %s:\n%s', source.label, note));
  perform set_config('kj.actor', summary.requester_id::text, true);
  return successor.id;
end $$;

comment on function kernel.finish_rotation is
  'Swap a context for its successor, and put the note in its performer''s handoff log.';

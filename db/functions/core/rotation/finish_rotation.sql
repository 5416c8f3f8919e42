create or replace function kernel.finish_rotation(summary kernel.summary, note text)
returns bigint
language plpgsql
as $$
declare
  source kernel.context := kernel.lock_summarised(summary);
  successor bigint := kernel.succeed(source);
begin
  perform kernel.add_continuation(successor, summary, note, null);

  perform set_config('kj.actor', source.performer_id::text, true);
  perform kj.handoff_note(format(e'From %s:\n%s', source.label, note));
  perform set_config('kj.actor', summary.requester_id::text, true);
  return successor;
end $$;

comment on function kernel.finish_rotation is
  'Swap a context for its successor, and put the note in its performer''s handoff log.';

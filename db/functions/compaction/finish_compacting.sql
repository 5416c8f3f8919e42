create or replace function kernel.finish_compacting(turn kernel.turn, casting kernel.casting)
returns boolean
language plpgsql
as $$
declare
  scribe kernel.turn := (select t from kernel.turn t where t.id = turn.scribe_turn_id);
  asked kernel.summary := (select s from kernel.summary s where s.scribe_id = scribe.context_id);
  written text := kj.reply(scribe.id);
begin
  update kernel.turn t set scribe_turn_id = null where t.id = turn.id;
  update kernel.job j set awaits_id = null, awaits_until = null where j.turn_id = turn.id;
  if scribe.state <> 'completed' or coalesce(written, '') !~ '\S' then
    perform kernel.end_turn(
      turn, 'failed', 'the window is nearly full, and no summary was written: '
        || coalesce(scribe.error, 'the reply was empty or cancelled'),
      'prompt again, or send less without a model: `kj context window CONTEXT --last 40`'
    );
    return false;
  end if;

  -- The block itself says what it stands for, so a fork inherits that, and excluding it brings everything back.
  perform kernel.add_block(
    turn.context_id, scribe.performer_id, 'user', 'drift', written, content_type => 'text/markdown',
    detail => kernel.provenance(turn.context_id, asked.source_version, asked.source_blocks) || jsonb_build_object(
      'drift', 'continuation', 'covers', asked.arguments -> 'covers', 'keeps', (
        select coalesce(jsonb_agg(r.block_id), '[]')
        from kernel.revisions(turn.context_id, after => turn.start_version) r
        where r.detail @> jsonb_build_object('turn', turn.id) and length(kernel.content(r)) < casting.context_window
      )
    )
  );
  perform kernel.close_conversation(turn.context_id);
  perform kernel.note_change(turn.context_id, 'compacted');
  return true;
end $$;

comment on function kernel.finish_compacting is
  'Have a scribe''s summary stand in for what came before the turn''s next call, but for its prompt. False if the '
  'turn failed.';

create or replace function kernel.finish_compacting(turn kernel.turn)
returns boolean
language plpgsql
as $$
declare
  scribe kernel.turn := (select t from kernel.turn t where t.id = turn.scribe_turn_id);
  asked kernel.summary := (select s from kernel.summary s where s.scribe_id = scribe.context_id);
  plan jsonb := asked.arguments - 'too_long';
  -- A reply that reached its limit went on in another block.
  written text := (
    select string_agg(kernel.content(r), '' order by r.position)
    from kernel.revisions(scribe.context_id) r join kernel.block b on b.id = r.block_id
    where (b.role, b.kind, r.status) = ('model', 'text', 'done')
  );
  unread jsonb := (
    select jsonb_agg(id order by place) from jsonb_array_elements(plan -> 'unread') with ordinality listed (id, place)
    where place > (plan ->> 'read')::bigint
  );
  problem text;
begin
  update kernel.turn t set scribe_turn_id = null where t.id = turn.id;
  update kernel.job j set awaits_id = null, awaits_until = null where j.turn_id = turn.id;

  if asked.arguments ? 'too_long' and (plan ->> 'request_bytes')::bigint > 3000 then
    perform kernel.summarise_piece(
      turn, plan || jsonb_build_object('most_bytes', (plan ->> 'request_bytes')::bigint * 2 / 3)
    );
    return false;
  elsif scribe.state <> 'completed' or coalesce(written, '') !~ '\S' then
    problem := coalesce(scribe.error, 'the reply was empty or cancelled');
    perform kernel.tell_people(turn, format(
      'No summary could be written: %s. Excerpts of the earlier blocks stand in for them instead.', rtrim(problem, '.')
    ));
    written := concat_ws(
      e'\n\n', kernel.shorten(plan ->> 'earlier', (plan ->> 'room')::bigint / 6, null),
      'No summary of the following could be written, so these are excerpts. Each block is whole at /v/blocks/ID.',
      (
        select string_agg(e.excerpt, e'\n\n' order by e.place)
        from kernel.excerpts(turn.context_id, plan -> 'unread', least((plan ->> 'room')::bigint / 4, 4000000), 1) e
      )
    );
  elsif unread is not null then
    perform kernel.summarise_piece(turn, plan || jsonb_build_object(
      'unread', unread, 'earlier', written, 'piece', (plan ->> 'piece')::integer + 1
    ));
    return false;
  end if;

  -- The block itself says what it stands for, so a fork inherits that, and excluding it brings everything back.
  perform kernel.add_block(
    turn.context_id, scribe.performer_id, 'user', 'drift', written, content_type => 'text/markdown',
    detail => kernel.provenance(turn.context_id, asked.source_version, asked.source_blocks) || jsonb_strip_nulls(
      jsonb_build_object(
        'drift', 'continuation', 'covers', plan -> 'covers', 'source_blocks', plan -> 'blocks', 'keeps', plan -> 'keeps'
      )
    )
  );
  perform kernel.close_conversation(turn.context_id);
  perform kernel.note_change(turn.context_id, 'compacted');
  return true;
end $$;

comment on function kernel.finish_compacting is
  'Take what a scribe wrote. False if the turn now waits for another piece. Otherwise the summary stands in for the '
  'past, or excerpts do if none could be written.';

create or replace function kernel.summarise_piece(turn kernel.turn, plan jsonb)
returns void
language plpgsql
as $$
declare
  -- A summary costs at most this many full requests. A longer past has its blocks cut to fit them.
  most_pieces constant integer := 8;
  job kernel.job := (select j from kernel.job j where j.turn_id = turn.id);
  at_version bigint := kernel.require_version(turn.context_id, null);
  scribe kernel.context;
  request_bytes bigint;
  earlier text;
  piece_bytes bigint;
  piece record;
begin
  -- As its own model would ask.
  perform kj_worker.act_as(turn.performer_id, c.uid, kernel.name_of(turn.requester_id))
  from kernel.context c where c.id = turn.context_id;
  scribe := kernel.create_scribe(turn.context_id);
  request_bytes := least((plan ->> 'most_bytes')::bigint, 4000000, (
    select kernel.text_room(kernel.capacity_of(m)) * 0.95 from kernel.casting m where m.context_id = scribe.id
  ));
  earlier := plan ->> 'earlier';
  earlier := kernel.shorten(earlier, request_bytes / 3, null);
  -- The scribe's instructions and its task take about 1,000 bytes.
  piece_bytes := greatest(
    request_bytes - 1000 - coalesce(octet_length(earlier), 0) - coalesce(octet_length(plan ->> 'prompt'), 0), 600
  );

  select string_agg(e.excerpt, e'\n\n' order by e.place) as text, array_agg(e.block order by e.place) as blocks,
    max(e.place) as last_place, max(e.place) - count(*) as left_out
  into piece from (
    select *, sum(octet_length(excerpt) + 2) over (order by place) as bytes, row_number() over (order by place) as nth
    from kernel.excerpts(turn.context_id, plan -> 'unread', piece_bytes, most_pieces - (plan ->> 'piece')::integer + 1)
  ) e
  where e.bytes <= piece_bytes or e.nth = 1 or (plan ->> 'piece')::integer >= most_pieces;

  perform kernel.commission(scribe, at_version, piece.blocks, piece.left_out::integer, concat_ws(
    e'\n\n', '<transcript>', e'[the summary of what came before]\n' || earlier, piece.text, '</transcript>',
    e'The work goes on with this request:\n<request>\n' || (plan ->> 'prompt') || e'\n</request>',
    'Write a continuation: all that is needed to carry on this work without the transcript. Give the goal, what was '
    'decided and why, what was done, what the latest results were, and what is left. '
      || format('Use at most %s words.', greatest(least((plan ->> 'room')::bigint, request_bytes, 100000) / 40, 50))
  ), null, plan || jsonb_build_object('read', piece.last_place, 'request_bytes', request_bytes));

  update kernel.turn t set scribe_turn_id = (kj.latest_turn(scribe.uid::text)).id
  where t.id = turn.id returning * into turn;
  update kernel.job j set awaits_id = turn.scribe_turn_id, awaits_until = 'infinity' where j.id = job.id;
  perform kernel.move_turn(turn, 'waiting', detail => jsonb_build_object(
    'awaits', turn.scribe_turn_id, 'compacting', true, 'piece', plan -> 'piece'
  ));
  perform kernel.release_job(job, kernel.now());
end $$;

comment on function kernel.summarise_piece is
  'Park a turn while a new scribe reads the summary so far and as many unread blocks as its window holds.';

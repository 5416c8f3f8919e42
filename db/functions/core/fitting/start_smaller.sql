create or replace function kernel.start_smaller(
  turn kernel.turn, casting kernel.casting, capacity kernel.capacity, too_large kernel.conversation,
  out extended kernel.conversation, out joined kernel.entry[]
)
language plpgsql
as $$
declare
  target bigint := turn.context_id;
  tools text := kernel.tools(target, casting.model);
  instructions text := kernel.fit_instructions(target, kernel.text_room(capacity, kernel.preamble_weight('', tools)));
  preamble kernel.weight := kernel.preamble_weight(instructions, tools);
  room bigint := kernel.text_room(capacity, preamble);
  planned kernel.conversation;
  weight kernel.weight;
  fits boolean;
  count_before integer;
begin
  joined := kernel.drop_old_images(kernel.cut_giants(array(select kernel.joining(target, null)), room), capacity);
  weight := (kernel.weigh(preamble, joined)).weight;
  planned.weight := weight;
  fits := kernel.fits(planned, capacity);

  -- A conversation that the provider has counted as full is full, unless images have gone from it.
  if not fits or too_large.id is not null and weight.images >= (too_large.weight).images then
    if kernel.begin_compacting(turn, joined, room, must_help => not fits) then
      return;
    end if;
  end if;

  if not fits then
    -- A third stays free, or the next round would overflow again.
    room := kernel.text_room(capacity, (preamble.text_bytes, 0, weight.image_bytes, weight.image_tokens)) * 2 / 3;
    count_before := cardinality(joined);
    joined := kernel.squeeze(joined, room);
    if cardinality(joined) < count_before then
      perform kernel.add_block(
        target, turn.performer_id, 'system', 'notification',
        'Some earlier blocks are left out, since the window cannot hold even the start and end of each.'
      );
      joined := kernel.squeeze(kernel.drop_old_images(array(select kernel.joining(target, null)), capacity), room);
    end if;
    planned.weight := (kernel.weigh(preamble, joined)).weight;
  end if;

  -- What is left is sent even if it takes the reply's share, so long as the window holds it.
  if kernel.estimate_tokens(planned, capacity) > casting.context_window - 64
    or (planned.weight).text_bytes > capacity.bytes then
    perform kernel.refuse_request(turn, casting, kernel.estimate_tokens(planned, capacity));
    return;
  end if;
  perform kernel.report_cuts(turn, joined, cuts_instructions => instructions <> kernel.instructions(target));
  extended := kernel.extend_conversation(casting, planned, instructions, joined);
end $$;

comment on function kernel.start_smaller is
  'Replace a conversation that is too large: first without its oldest images, then with a summary of its past, and '
  'last with its longest blocks cut. Gives nulls if the turn now waits for the summary, or has failed.';

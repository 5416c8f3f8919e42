create or replace function kernel.fit_request(
  turn kernel.turn, casting kernel.casting, capacity kernel.capacity,
  out extended kernel.conversation, out joined kernel.entry[], out uncopied text[]
)
language plpgsql
as $$
declare
  target bigint := turn.context_id;
  planned kernel.conversation := kernel.open_conversation(casting);
  before kernel.weight := planned.weight;
  instructions text;
  weighed record;
  room bigint;
begin
  if planned.id is null then
    instructions := coalesce((kernel.last_window(target)).instructions, kernel.instructions(target));
    planned.opened_version := kernel.require_version(target, null);
    before := kernel.preamble_weight(instructions, kernel.tools(target, casting.model));
  end if;
  joined := array(select kernel.joining(target, planned));
  weighed := kernel.weigh(before, joined);
  uncopied := weighed.uncopied;
  if uncopied is not null then
    return;
  end if;
  planned.weight := weighed.weight;

  if not kernel.fits(planned, capacity) then
    if kernel.decline_piece(turn) then
      return;
    end if;
    -- A block that is too large for any request can be cut as it joins, which keeps the provider's cache.
    room := kernel.text_room(
      capacity, kernel.preamble_weight(kernel.instructions(target), kernel.tools(target, casting.model))
    );
    joined := kernel.cut_giants(joined, room);
    planned.weight := (kernel.weigh(before, joined)).weight;
    if not kernel.fits(planned, capacity) then
      select s.extended, s.joined into weighed from kernel.start_smaller(turn, casting, capacity, planned) s;
      extended := weighed.extended;
      joined := weighed.joined;
      return;
    end if;
    perform kernel.report_cuts(turn, joined, cuts_instructions => false);
  end if;
  extended := kernel.extend_conversation(casting, planned, instructions, joined);
end $$;

comment on function kernel.fit_request is
  'Bring a locked context''s conversation up to date, within what its model takes. Gives it and what joined; or the '
  'stored objects that need a model copy first; or nulls, if the turn now waits for a summary or has failed.';

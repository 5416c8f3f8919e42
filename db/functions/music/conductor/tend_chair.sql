create or replace function kernel.tend_chair(t kernel.track, chair kernel.chair)
returns timestamptz
language plpgsql
as $$
declare
  player kernel.player := (select p from kernel.player p where p.chair_id = chair.id);
  seated kernel.context;
  booked kernel.booking;
  target bigint := kernel.wanted_phrase(t, chair, kernel.reachable_phrase(t, player));
  wanted record := kernel.phrase(t, target);
  -- Two seconds before it must, and no sooner, so that it hears as much of the band and the leader as it can. A short
  -- phrase is asked for as if it were whole, or a slow player would have no time left for the one after it.
  due timestamptz := kernel.time_of(t.id, wanted.beat) - make_interval(
    secs => player.lead_seconds + 2 + case when player.scripted then 0 else (t.phrase_beats - wanted.beats) * 60 / (
      select m.bpm from kernel.tempo m where m.track_id = t.id and m.beat <= wanted.beat order by m.beat desc limit 1
    ) end
  );
begin
  -- The music never waits for a context.
  perform from kernel.head where context_id = chair.context_id for no key update skip locked;
  if not found then
    return t.seen_at + interval '100 milliseconds';
  end if;
  select * into seated from kernel.context where id = chair.context_id;
  select * into booked from kernel.booking where chair_id = chair.id and answered_at is null;

  if seated.state = 'archived' then
    -- `kj context rotate` leaves a child under the same label.
    perform kernel.drop_booking(chair, 'its context was archived');
    update kernel.chair c set context_id = heir.id from kernel.context heir
    where c.id = chair.id and heir.parent_id = seated.id and heir.label = seated.label and heir.state <> 'archived'
      and not exists (select from kernel.chair k where k.context_id = heir.id and k.detached_at is null);
    perform kernel.vacate(chair) where not found;
    return t.seen_at;
  elsif booked.phrase is null then
    if target is null or target <= chair.ticked_phrase or target >= t.end_phrase or kernel.is_writing(chair) then
      return null;
    elsif due > t.seen_at then
      return due;
    end if;
    perform kernel.enqueue_rc(chair.context_id, 'tick');
    update kernel.chair c set ticked_phrase = target where c.id = chair.id;
  elsif not exists (select from kernel.job where context_id = chair.context_id)
    and not exists (select from kernel.turn where id = booked.turn_id and ended_at is null) then
    perform kernel.drop_booking(chair, 'nothing was going to answer it');
    return t.seen_at;
  elsif exists (select from kernel.model_call where turn_id = booked.turn_id and stop_reason = 'max_tokens') then
    -- A turn would ask it to go on, and no phrase is that long.
    perform kernel.refuse_reply(booked, 'invalid', 'the reply ran on to the output limit') where booked.outcome is null;
    perform kernel.drop_booking(chair, booked.problem);
    return t.seen_at;
  elsif booked.phrase < t.next_phrase and booked.outcome is null then
    -- The turn goes on, since how long it takes decides how far ahead the next is booked.
    perform kernel.refuse_reply(booked, 'late', 'no reply had come when it was due');
  elsif booked.outcome = 'late' and booked.booked_at < t.seen_at - make_interval(secs => player.lead_seconds + 120) then
    perform kernel.drop_booking(chair, booked.problem);
    return t.seen_at;
  end if;
  return null;
end $$;

comment on function kernel.tend_chair is
  'Tick a player of a locked track if it is time, or tell it that it is late. Returns when it next needs tending.';

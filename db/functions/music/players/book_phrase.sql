create or replace function kj.book_phrase(context text)
returns setof kj.brief
language plpgsql security definer set search_path = ''
as $$
declare
  target bigint := kernel.lock_context(context);
  chair kernel.chair := (select c from kernel.chair c where c.context_id = target and c.detached_at is null);
  -- Not locked: this runs inside the user's rc, which must never hold up the conductor.
  t kernel.track := (select k from kernel.track k where k.id = chair.track_id);
  booked kernel.booking;
  previous kernel.booking;
  instrument kernel.instrument := (select i from kernel.instrument i where i.program = chair.program and chair.channel <> 9);
begin
  t.seen_at := greatest(t.seen_at, kernel.now());
  -- Drums are read in C, or a key signature would turn a snare into a clap.
  insert into kernel.booking (chair_id, phrase, context_id, booked_at, key)
  select chair.id, kernel.reachable_phrase(t, p), target, t.seen_at, case chair.channel when 9 then 'C' else t.key end
  from kernel.player p where p.chair_id = chair.id and t.state = 'playing' and not chair.muted
  on conflict do nothing
  returning * into booked;
  if not found then
    return;
  end if;
  select * into previous from kernel.booking b
  where b.chair_id = chair.id and b.phrase < booked.phrase order by b.phrase desc limit 1;

  return query select t.name::text, chair.name::text, booked.phrase, booked.phrase * t.bars + 1,
    (booked.phrase + 1) * t.bars, t.bars, t.meter, t.bar_beats * 2,
    (
      select m.bpm from kernel.tempo m
      where m.track_id = t.id and m.beat <= booked.phrase * t.phrase_beats order by m.beat desc limit 1
    ),
    booked.key,
    (
      select string_agg(t.chords[(booked.phrase * t.bars + n) % cardinality(t.chords) + 1], ' | ' order by n)
      from generate_series(0, t.bars - 1) n where t.chords <> '{}'
    ),
    t.style, chair.direction, chair.channel = 9, kernel.heard(t, booked.phrase),
    case when previous.outcome <> 'failed' then previous.problem end,
    instrument.name, instrument.lowest, instrument.highest, kernel.signature(booked.key),
    case chair.channel when 9 then kernel.drum_bar(t) end, nullif(array_to_string(previous.repairs, e'\n'), '');
end $$;

comment on function kj.book_phrase is
  'For a player''s tick: book the first phrase that it is fast enough for, and describe it. No row if the context is '
  'not seated, is muted or already has a booking, or if its track is not playing. kj.request_phrase comes next.';

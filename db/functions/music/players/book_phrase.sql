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
  p record;
  instrument kernel.instrument := (select i from kernel.instrument i where i.program = chair.program and chair.channel <> 9);
begin
  t.seen_at := greatest(t.seen_at, kernel.now());
  -- Drums are read in C, or a key signature would turn a snare into a clap.
  insert into kernel.booking (chair_id, phrase, context_id, booked_at, key, first_bar, bars, chords)
  select chair.id, n, target, t.seen_at, case chair.channel when 9 then 'C' else (w.stretch).key end, w.first_bar,
    w.bars, w.chords
  from kernel.player k, kernel.wanted_phrase(t, chair, kernel.reachable_phrase(t, k)) n, kernel.phrase(t, n) w
  where k.chair_id = chair.id and t.state = 'playing' and n is not null
  on conflict do nothing
  returning * into booked;
  if not found then
    return;
  end if;
  p := kernel.phrase(t, booked.phrase);
  -- What it is shown of the band is written out against the key that it will play in.
  t.key := (p.stretch).key;
  select * into previous from kernel.booking b
  where b.chair_id = chair.id and b.phrase < booked.phrase order by b.phrase desc limit 1;

  return query select t.name::text, chair.name::text, booked.phrase, booked.first_bar + 1,
    booked.first_bar + booked.bars, booked.bars, t.meter, t.bar_beats * 2,
    (
      select m.bpm from kernel.tempo m
      where m.track_id = t.id and m.beat <= p.beat order by m.beat desc limit 1
    ),
    booked.key, nullif(array_to_string(booked.chords, ' | '), ''),
    t.style, chair.direction, chair.channel = 9, kernel.heard(t, booked.phrase),
    case when previous.outcome <> 'failed' then previous.problem end,
    instrument.name, instrument.lowest, instrument.highest, kernel.signature(booked.key),
    case chair.channel when 9 then kernel.drum_bar(t) end,
    case previous.outcome when 'accepted' then nullif(array_to_string(previous.repairs, e'\n'), '') end,
    coalesce((p.stretch).swing, t.swing), (p.stretch).section, form.place, form.coming, form.alongside,
    nullif(concat_ws('; ', (p.stretch).direction, (p.stretch).directions ->> chair.name), ''),
    coalesce(booked.phrase + 1 = t.song_end, false)
  from kernel.place_in_form(t, chair, booked.phrase) form;
end $$;

comment on function kj.book_phrase is
  'For a player''s tick: book the first phrase that it is fast enough for, and describe it. No row if the context is '
  'not seated, is muted, sits out, has a locked take or already has a booking, or if its track is not playing. '
  'kj.request_phrase comes next.';

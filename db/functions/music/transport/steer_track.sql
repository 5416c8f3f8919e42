create or replace function kj.steer_track(track text, bpm double precision, beat_fell_at double precision)
returns void
language plpgsql security definer set search_path = ''
as $$
declare
  t kernel.track := kernel.lock_track(track);
  moment timestamptz := t.seen_at + interval '100 milliseconds';
  start double precision := kernel.beat_of(t.id, moment);
  present double precision := extract(epoch from moment);
  -- How far this track will be behind the nearest beat of the clock that it follows.
  lag double precision := (
    present - kernel.require_between('the time of a beat', beat_fell_at, present - 60, present + 60)
  ) * kernel.require_between('a tempo', bpm, 20, 400) / 60 - start;
  is_moving boolean := t.state = 'playing' and start > kernel.beat_of(t.id, t.seen_at);
begin
  if t.clock <> 'follow' then
    raise '% follows no MIDI clock', to_json(track)
      using errcode = 'KJM09', hint = 'run `kj transport clock TRACK follow --port PORT`, or use kj.set_tempo';
  end if;
  lag := case when is_moving then lag - round(lag) else 0 end;
  if abs(lag) * 60 / bpm < 0.001 and abs(bpm - (kj.track(track)).bpm) < 0.05
    and not exists (select from kernel.tempo m where m.track_id = t.id and m.beat > start) then
    return;
  end if;

  -- The phase is made up over two beats, since the playhead may never jump back.
  delete from kernel.tempo m where m.track_id = t.id and m.beat >= start;
  insert into kernel.tempo values (t.id, start, bpm * 2 / (2 - lag));
  insert into kernel.tempo select t.id, start + 2, bpm where lag <> 0;
  if t.state = 'playing' then
    perform kernel.lay_segments(t.id, case when is_moving then moment else kernel.time_of(t.id, start) end, start);
  end if;
  perform kernel.announce_transport(t.id);
end $$;

comment on function kj.steer_track is
  'Pull a track towards the MIDI clock that it follows, given that clock''s tempo and the kj.database_time of any '
  'recent beat of it. Under a millisecond of error changes nothing.';

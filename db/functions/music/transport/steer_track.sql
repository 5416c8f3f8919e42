create or replace function kj.steer_track(
  track text, bpm double precision, beat_fell_at double precision, beat double precision default null
)
returns void
language plpgsql security definer set search_path = ''
as $$
declare
  t kernel.track := kernel.lock_track(track);
  moment timestamptz := t.seen_at + interval '100 milliseconds';
  start double precision := kernel.beat_of(t.id, moment);
  present double precision := extract(epoch from moment);
  is_moving boolean := t.state = 'playing' and start > kernel.beat_of(t.id, t.seen_at);
  -- When the track is at `start`. During a count-in, that is at its end.
  due timestamptz := case when is_moving then moment else coalesce(kernel.time_of(t.id, start), moment) end;
  cycle double precision := case when beat is null then 1 else t.bar_beats end;
  -- How far this track will then be behind the nearest beat, or bar line, of the clock that it follows.
  lag double precision := (
    extract(epoch from due) - kernel.require_between('the time of a beat', beat_fell_at, present - 60, present + 60)
  ) * kernel.require_between('a tempo', bpm, 20, 400) / 60
    + kernel.require_between('a clock''s beat', coalesce(beat, 0), -1e9, 1e9) - start;
  is_counting_in boolean := t.state = 'playing' and not is_moving and beat is not null;
  span double precision;
begin
  if t.clock <> 'follow' then
    raise '% follows no clock', to_json(track)
      using errcode = 'KJM09', hint = 'run `kj transport clock TRACK follow --port PORT`, or use kj.set_tempo';
  end if;
  lag := case when is_moving or is_counting_in then lag - round(lag / cycle) * cycle else 0 end;
  if abs(lag) * 60 / bpm < 0.001 and abs(bpm - (kj.track(track)).bpm) < 0.05
    and not exists (select from kernel.tempo m where m.track_id = t.id and m.beat > start) then
    return;
  end if;

  if is_counting_in then
    -- Nothing has sounded, so the start itself moves. The players need their count-in, so it is hardly ever shortened.
    delete from kernel.segment s where s.track_id = t.id and s.at >= due;
    if lag > 0.5 or due - make_interval(secs => lag * 60 / bpm) < moment then
      lag := lag - cycle;
    end if;
    due := due - make_interval(secs => lag * 60 / bpm);
    lag := 0;
  end if;
  -- The phase is made up over two beats or more, since the playhead may never jump back.
  span := greatest(2, 4 * abs(lag));
  delete from kernel.tempo m where m.track_id = t.id and m.beat >= start;
  insert into kernel.tempo values (t.id, start, bpm * span / (span - lag));
  insert into kernel.tempo select t.id, start + span, bpm where lag <> 0;
  if t.state = 'playing' then
    perform kernel.lay_segments(t.id, due, start);
  end if;
  perform kernel.announce_transport(t.id);
end $$;

comment on function kj.steer_track is
  'Pull a track towards the clock that it follows, given that clock''s tempo and the kj.database_time of any recent '
  'beat of it. Given which beat that was, their bars are lined up too. Under a millisecond of error changes nothing.';

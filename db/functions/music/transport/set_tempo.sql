create or replace function kj.set_tempo(track text, bpm double precision, at_beat double precision default null)
returns kj.tracks
language plpgsql security definer set search_path = ''
as $$
declare
  t kernel.track := kernel.lock_track(track);
  soon double precision := kernel.beat_of(t.id, t.seen_at + interval '250 milliseconds');
begin
  if t.clock = 'follow' then
    raise '% takes its tempo from the clock that it follows', to_json(track)
      using errcode = 'KJM08', hint = 'change it there, or run `kj transport clock TRACK internal`';
  end if;
  at_beat := kernel.require_ahead(t, coalesce(at_beat, case t.state when 'playing' then ceil(soon) else soon end));
  delete from kernel.tempo m where m.track_id = t.id and m.beat = at_beat;
  insert into kernel.tempo values (t.id, at_beat, kernel.require_between('a tempo', bpm, 20, 400));
  if t.state = 'playing' then
    perform kernel.lay_segments(t.id, kernel.time_of(t.id, at_beat), at_beat);
  end if;
  return kernel.announce_transport(t.id);
end $$;

comment on function kj.set_tempo is
  'Change a track''s tempo at a beat still to come: the next whole one, unless given.';

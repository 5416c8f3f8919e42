create or replace function kj.play_track(
  track text, count_in interval default null, phrases integer default null, listener uuid default null
)
returns kj.tracks
language plpgsql security definer set search_path = ''
as $$
declare
  t kernel.track := kernel.lock_track(track);
  -- A new player's set-up and a worker's first imports come before its first reply.
  needed double precision := (
    select max(least(p.lead_seconds + 2.5, 600)) from kernel.chair c join kernel.player p on p.chair_id = c.id
    where c.track_id = t.id and not c.muted and t.state = 'stopped'
  );
  seconds double precision := kernel.require_between(
    'a count-in, in seconds,', coalesce(extract(epoch from count_in), needed, 0), 0, 600
  );
  -- Never sooner than the nodes can hear of it.
  moment timestamptz := t.seen_at + make_interval(secs => greatest(seconds, 0.25));
begin
  if listener is not null and not exists (select from kj.roster r where r.id = listener) then
    raise 'that listener is not on the roster' using errcode = 'KJM19', hint = 'use an id from kj.attach or kj.roster';
  elsif listener is not null or kernel.has_lost_listener(t) then
    update kernel.track k set listener = play_track.listener where k.id = t.id;
  end if;
  if phrases is not null then
    perform kernel.require_between('a number of phrases', phrases, 1, 1e7);
    update kernel.track set end_phrase = kernel.phrase_of(t, kernel.beat_of(t.id, moment)) + phrases where id = t.id;
  end if;
  if t.state = 'playing' then
    return kj.track(track);
  end if;
  update kernel.track set state = 'playing', conductor_id = null, conducted_until = null where id = t.id;
  perform kernel.lay_segments(t.id, moment, kernel.beat_of(t.id, moment));
  return kernel.announce_transport(t.id);
end $$;

comment on function kj.play_track is
  'Set a track''s playhead moving from where it is: until it is stopped, for so many phrases, or while a listener stays '
  'on the roster. With no count-in given, a stopped track waits for as long as its players need to write the first.';

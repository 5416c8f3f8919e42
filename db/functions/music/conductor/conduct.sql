create or replace function kj_worker.conduct(track bigint, worker uuid)
returns double precision
language plpgsql security definer set search_path = ''
as $$
declare
  moment timestamptz := kernel.now();
  t kernel.track;
  wake timestamptz := moment + interval '1 second';
  deadline timestamptz;
  ending timestamptz;
  is_forgotten boolean;
begin
  perform kernel.require_service();
  select * into t from kernel.track k
  where k.id = track and (k.conductor_id = worker or coalesce(k.conducted_until <= moment, true))
  for no key update skip locked;
  if not found then
    return greatest(extract(epoch from k.conducted_until - moment), 0.05) from kernel.track k where k.id = track;
  end if;
  -- Whoever starts the kernel the next day must not start paying for a band too.
  is_forgotten := t.seen_at < moment - interval '10 minutes' and exists (
    select from kernel.chair c join kernel.player p on p.chair_id = c.id where c.track_id = t.id and not p.scripted
  );
  t.seen_at := greatest(t.seen_at, moment);

  t.end_phrase := least(t.end_phrase, t.song_end);
  -- Just short of the bar line, since a stop after it would skip a phrase.
  ending := kernel.time_of(t.id, (kernel.phrase(t, t.end_phrase)).beat) - interval '150 milliseconds';
  if t.state = 'playing' and (ending <= t.seen_at or is_forgotten or kernel.has_lost_listener(t)) then
    perform kernel.hold_track(t, 'stopped');
  elsif t.state = 'playing' then
    -- Phrases that passed while nobody conducted stay missed.
    t.next_phrase := greatest(t.next_phrase, kernel.phrase_of(t, kernel.beat_of(t.id, t.seen_at)));
    loop
      deadline := case when t.next_phrase >= t.end_phrase then ending
        else kernel.time_of(t.id, (kernel.phrase(t, t.next_phrase)).beat) - interval '1 second' end;
      exit when deadline > t.seen_at or t.next_phrase >= t.end_phrase;
      perform kernel.commit_phrase(t, t.next_phrase);
      t.next_phrase := t.next_phrase + 1;
    end loop;
    wake := least(wake, deadline, ending, (
      select min(kernel.tend_chair(t, c)) from kernel.chair c where c.track_id = t.id and c.detached_at is null
    ));
  end if;
  perform kernel.write_score(t);

  -- The lease ends less than a second after the next deadline, so a takeover still cues that phrase in time.
  update kernel.track set seen_at = t.seen_at, next_phrase = t.next_phrase, conductor_id = worker,
    conducted_until = wake + interval '400 milliseconds'
  where id = t.id;
  return greatest(extract(epoch from wake - kernel.now()), 0);
end $$;

comment on function kj_worker.conduct is
  'Take or keep a track''s baton, commit the phrases that are due and tick the players. Returns the seconds until the '
  'next deadline or, if another worker conducts, until its lease ends.';

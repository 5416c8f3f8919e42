create or replace function kj.call_section(track text, call text, at_once boolean default false)
returns kj.form
language plpgsql security definer set search_path = ''
as $$
declare
  t kernel.track := kernel.lock_track(track);
  open bigint := kernel.open_phrase(t);
  heard bigint := kernel.phrase_of(t, kj.beat_at(track));
  -- The band is committed to this stretch, though the leader may not be hearing it yet.
  present kernel.stretch := (kernel.phrase(t, least(greatest(open - 1, 0), t.song_end - 1))).stretch;
  called kernel.section := (select s from kernel.section s where s.track_id = t.id and lower(s.name) = lower(call));
  phrases_a_pass integer;
  at bigint := open;
  step integer;
begin
  call := lower(call);
  if called.name is null and coalesce(call, '') not in ('next', 'hold', 'end') then
    raise '% has no section %', to_json(track), coalesce(to_json(call)::text, 'null') using errcode = 'KJM33', hint = concat_ws(
      ', ', 'call one of: next, hold, end', (select string_agg(name, ', ' order by name) from kernel.section where track_id = t.id)
    );
  end if;
  if (case when present.is_ending
    then t.song_end is distinct from present.first_phrase + (present.bars + t.bars - 1) / t.bars
    else present.step is null end) then
    -- No song is under way, but one may be about to begin.
    present := (kernel.phrase(t, open)).stretch;
  end if;
  if present.section is not null and not at_once then
    phrases_a_pass := (present.bars + t.bars - 1) / t.bars;
    at := present.first_phrase + (open - present.first_phrase + phrases_a_pass - 1) / phrases_a_pass * phrases_a_pass;
  end if;

  if present.is_ending and call in ('next', 'end') then
    at := present.first_phrase;
  elsif present.is_ending and (present.first_phrase < open or call = 'hold') then
    raise 'the band has begun the ending of %', to_json(track)
      using errcode = 'KJM34', hint = 'let it finish, or give the chart again to start from the top';
  elsif present.section is null and call = 'end' then
    at := kernel.end_vamp(t, open, at_once);
  elsif present.section is null and called.name is null then
    raise '% is not playing a song', to_json(track)
      using errcode = 'KJM35', hint = 'give it a chart with `kj track set TRACK --chart - < FILE`, or call end';
  elsif call = 'hold' then
    delete from kernel.stretch p where p.track_id = t.id and p.first_phrase > present.first_phrase;
    update kernel.track set song_end = null where id = t.id;
    return (select f from kj.form f where f.track = t.name and f.held order by f.position limit 1);
  elsif present.first_phrase > heard and not at_once and (call = 'next' or called.name = present.section) then
    -- What the leader asks for is on its way already.
    at := present.first_phrase;
  else
    -- A named section is taken at its next place in the order, or else at its last.
    select o.position into step from kernel.step o
    where o.track_id = t.id and case call when 'next' then o.position > present.step when 'end' then true
      else o.section = called.name end
    order by case when call <> 'end' and o.position > coalesce(present.step, 0) then o.position end, o.position desc
    limit 1;
    if step is null then
      -- A section that is in no order is played once, and the song goes on from where it was.
      step := coalesce(present.step - present.is_ending::integer, 0);
      perform kernel.add_stretch(t, at, called, step);
      perform kernel.lay_steps(t, at + (called.bars + t.bars - 1) / t.bars, step + 1);
    else
      perform kernel.lay_steps(t, at, step);
    end if;
  end if;
  return (select f from kj.form f where f.track = t.name and f.first_phrase = at);
end $$;

comment on function kj.call_section is
  'Call a section by name, or `next`, `hold` or `end`. The band finishes the time round that it has been asked for, or '
  'with `at_once` only the phrases. `hold` repeats that section until the next call. Returns the section that the call '
  'brings or holds, whose `first_bar` says when.';

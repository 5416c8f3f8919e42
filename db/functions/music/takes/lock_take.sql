create or replace function kj.lock_take(track text, player text, first bigint default null, last bigint default null)
returns setof kj.takes
language plpgsql security definer set search_path = ''
as $$
declare
  t kernel.track := kernel.lock_track(track);
  latest record;
  chosen kernel.take[];
begin
  last := coalesce(last, first, (
    -- What has been heard, or failing that what is about to be.
    select coalesce(max(c.phrase) filter (where c.first_bar * t.bar_beats < kj.beat_at(track)), max(c.phrase))
    from kernel.cell c where c.track_id = t.id and c.player = lock_take.player
  ));
  latest := kernel.phrase(t, last);
  -- Once round the section, as far as it has been played.
  first := coalesce(first, case when (latest.stretch).section is not null
    then greatest(last + 1 - ((latest.stretch).bars + t.bars - 1) / t.bars, (latest.stretch).first_phrase)
    else last end);

  perform kernel.require_between('the phrases in a take', coalesce(last - first + 1, 1), 1, 1024);
  chosen := array(
    select distinct on (place.section, coalesce(place.bar, c.phrase)) (
      c.id, t.id, c.player, place.section, place.bar, case when place.section is null then last - first + 1 end
    )::kernel.take
    from kernel.cell c, kernel.phrase(t, kernel.phrase_of(t, c.first_bar * t.bar_beats)) p, lateral (
      select (p.stretch).section, case when (p.stretch).section is not null then p.section_bar + c.first_bar - p.first_bar end
    ) place (section, bar)
    where c.track_id = t.id and c.player = lock_take.player and c.phrase between first and last
      and (place.section is null or exists (
        select from kernel.section s where (s.track_id, s.name, s.bars, s.key, s.chords)
          = (t.id, place.section, (p.stretch).bars, (p.stretch).key, (p.stretch).chords)
      ))
    order by place.section, coalesce(place.bar, c.phrase), c.phrase desc
  );
  if chosen = '{}' then
    raise '% has played nothing there that could come round again', coalesce(to_json(player)::text, 'null')
      using errcode = 'KJM36', hint = 'choose a player and phrases from `kj track score`';
  end if;
  delete from kernel.take k using unnest(chosen) c
  where (k.track_id, k.player) = (t.id, c.player)
    and (k.section, k.section_bar) is not distinct from (c.section, c.section_bar);
  insert into kernel.take select * from unnest(chosen);
  return query select * from kj.takes v
  where (v.track, v.player) = (t.name, lock_take.player) and v.phrase between first and last order by v.phrase;
end $$;

comment on function kj.lock_take is
  'Keep what a player or a person played in these phrases, and play it again with no model call: each time that its '
  'section returns or, outside a song, over and over. Unless given, it is the latest phrase, or in a song the latest '
  'time round the section.';

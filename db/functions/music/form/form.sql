create or replace view kj.form as
with laid as (
  select t.name as track, t.swing as track_swing, t.bars as phrase_bars, head.bar as playhead, p.*,
    lead(p.first_bar) over (partition by t.id order by p.first_bar) as until_bar
  from kernel.track t
  cross join lateral (select kj.beat_at(t.name) / t.bar_beats where t.state <> 'deleted' offset 0) head (bar)
  join kernel.stretch p on p.track_id = t.id
  where t.state <> 'deleted'
), passes as (
  select l.track, l.section, round.first_bar, least(l.bars, l.until_bar - round.first_bar)::integer as bars,
    l.first_phrase + pass * ((l.bars + l.phrase_bars - 1) / l.phrase_bars) as first_phrase, l.key, l.chords, l.players,
    l.direction, coalesce(l.swing, l.track_swing) as swing, pass + 1 as pass,
    l.until_bar is null and round.first_bar + l.bars > l.playhead as held, l.is_ending, l.playhead, null::integer as step
  from laid l,
    generate_series(0, (greatest(coalesce(l.until_bar - 1, floor(l.playhead)::bigint) - l.first_bar, 0) / l.bars)::integer) pass,
    lateral (select l.first_bar + pass::bigint * l.bars) round (first_bar)
  where l.section is not null
  union all
  -- What follows a held section has no bar yet.
  select l.track, s.name, null, s.bars, null, s.key, s.chords, s.players, s.direction, coalesce(s.swing, l.track_swing),
    pass, o.times is null, not exists (select from kernel.step k where k.track_id = o.track_id and k.position > o.position),
    l.playhead, o.position
  from laid l
  join kernel.step o on o.track_id = l.track_id and o.position > l.step
  join kernel.section s on (s.track_id, s.name) = (o.track_id, o.section),
    generate_series(1, coalesce(o.times, 1)) pass
  where l.until_bar is null
)
select track, row_number() over (partition by track order by first_bar, step, pass) as position, section, first_bar, bars,
  first_phrase, key, chords[:bars] as chords, players, direction, swing, pass as round, held, is_ending,
  case when first_bar + bars <= playhead then 'played' when first_bar <= playhead then 'playing' else 'planned' end as state
from passes;

comment on view kj.form is
  'Each time through each section of a track''s songs, by `position`: `played`, `playing` or `planned`. Bars count from '
  '0, `chords` has an element for each or none, and null `players` is everyone. A `held` section goes round until the '
  'leader calls another, so those after it have no `first_bar` yet. Bars outside a song are only in kj.bars.';

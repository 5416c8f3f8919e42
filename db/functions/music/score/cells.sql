create or replace view kj.cells as
select c.id, t.name as track, c.phrase, c.first_bar * t.bar_beats as beat, c.player, a.name as author, c.source,
  c.scripted, c.key, c.abc, c.notes, c.created_at, c.first_bar, c.bars, c.bars * t.bar_beats as beats,
  coalesce(c.swing, 0.5) as swing, kj.swing_notes(c.notes, c.swing) as played, c.controls,
  kj.swing_controls(c.controls, c.notes, c.swing) as played_controls
from kernel.cell c
join kernel.track t on t.id = c.track_id
join kernel.character a on a.id = c.author_id
where t.state <> 'deleted';

comment on view kj.cells is
  'What each player played in each phrase: a `reply`, a `repeat` of its last good one, a locked `take`, or a '
  '`person`''s own. Cells never change. A cell begins at `beat` and lasts `beats`, and onsets count from there. `notes` '
  'are as written, and `played` as they sounded, with the swing. So are `controls` and `played_controls`.';

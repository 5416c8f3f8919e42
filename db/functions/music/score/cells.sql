create or replace view kj.cells as
select c.id, t.name as track, c.phrase, c.phrase * t.phrase_beats as beat, c.player, a.name as author, c.source,
  c.scripted, c.key, c.abc, c.notes, c.created_at
from kernel.cell c
join kernel.track t on t.id = c.track_id
join kernel.character a on a.id = c.author_id
where t.state <> 'deleted';

comment on view kj.cells is
  'What each player played in each phrase: a `reply`, a `repeat` of its last good one, or a `person`''s own. Cells '
  'never change. Onsets are in beats from the cell''s.';

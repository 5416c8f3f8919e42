create or replace view kj.takes as
select t.name as track, k.player, k.section, k.section_bar, k.every, c.phrase, c.first_bar, c.bars, c.abc
from kernel.take k
join kernel.cell c on c.id = k.cell_id
join kernel.track t on t.id = k.track_id
where t.state <> 'deleted';

comment on view kj.takes is
  'The phrases that are locked. Each returns at `section_bar` of its section or, outside a song, `every` so many phrases.';

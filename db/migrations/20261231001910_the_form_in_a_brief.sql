-- migrate:up

update kernel.booking b set first_bar = b.phrase * t.bars, bars = t.bars
from kernel.chair c join kernel.track t on t.id = c.track_id where c.id = b.chair_id and b.bars is null;
alter table kernel.booking alter first_bar set not null, alter bars set not null;

alter type kj.brief
  add attribute swing double precision, add attribute section text, add attribute place text, add attribute coming text,
  add attribute alongside text, add attribute section_direction text, add attribute is_last boolean;

-- migrate:down
alter table kernel.booking alter first_bar drop not null, alter bars drop not null;
alter type kj.brief
  drop attribute is_last, drop attribute section_direction, drop attribute alongside, drop attribute coming,
  drop attribute place, drop attribute section, drop attribute swing;

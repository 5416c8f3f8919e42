-- migrate:up

-- The chords that a track had before each change, so that bars keep the ones that they were played to.
create table kernel.past_chords (
  track_id bigint not null references kernel.track,
  -- They held for the bars before this one, counting from 0.
  until_bar bigint not null,
  chords text[] not null,
  primary key (track_id, until_bar)
);

-- The files themselves are dropped when a loop ends. A loop that resumes it protects the same ones.
alter table kernel.loop add column protects text[] not null default '{}';
update kernel.loop l set protects = array(select jsonb_array_elements_text(o.described -> 'globs'))
from kernel.originals o where o.context_id = l.context_id;

-- migrate:down
alter table kernel.loop drop column protects cascade;
drop table kernel.past_chords cascade;

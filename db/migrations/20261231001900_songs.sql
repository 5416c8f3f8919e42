-- migrate:up

-- Swing is the share of a beat that its first eighth takes, so 0.5 is straight.
alter table kernel.track
  add column swing double precision not null default 0.5,
  add column chart text,
  -- The phrase after the song's ending, before which the track stops. Null while a section is held.
  add column song_end bigint;

-- The sections of a track's chart, as written.
create table kernel.section (
  track_id bigint not null references kernel.track,
  name text not null,
  bars integer not null,
  key text not null,
  chords text[] not null,
  -- Null is everyone.
  players text[],
  direction text,
  -- A direction for each of some players, by name.
  directions jsonb not null,
  -- Null is the track's.
  swing double precision,
  primary key (track_id, name)
);

-- The chart's order. Its last step is the ending.
create table kernel.step (
  track_id bigint not null,
  position integer not null,
  section text not null,
  -- Null holds the section until the leader calls another.
  times integer,
  primary key (track_id, position),
  foreign key (track_id, section) references kernel.section on delete cascade
);

-- A track's timeline, as played and as planned. Each stretch goes round until the next begins, and the last for ever.
-- It copies its section, so that the past outlives the chart. One with no section is a vamp on the track's chords.
create table kernel.stretch (
  track_id bigint not null references kernel.track,
  first_phrase bigint not null,
  first_bar bigint not null,
  -- Once round. That is cut into phrases of the track's length, of which the last may be shorter.
  bars integer not null,
  key text not null,
  -- One element a bar, going round from the first.
  chords text[] not null,
  section text,
  players text[],
  direction text,
  directions jsonb not null default '{}',
  swing double precision,
  -- Where it stands in the order of the present chart.
  step integer,
  is_ending boolean not null default false,
  primary key (track_id, first_phrase),
  unique (track_id, first_bar)
);

-- Until now chords went round from a track's first bar, and only its cells recorded a change of key.
with keyed as (
  select distinct on (c.track_id, c.phrase) c.track_id, c.phrase, c.key from kernel.cell c
  where c.source = 'reply' and not c.notes @> '[{"channel": 9}]'
  order by c.track_id, c.phrase, c.id
), keys as (
  select track_id, phrase, key from (
    select *, lag(key) over (partition by track_id order by phrase) as before from keyed
  ) k where key is distinct from before
), starts as (
  select id as track_id, 0::bigint as phrase from kernel.track
  union select id, next_phrase from kernel.track
  union select track_id, phrase from keys
  union select t.id, (p.until_bar + t.bars - 1) / t.bars from kernel.past_chords p join kernel.track t on t.id = p.track_id
)
insert into kernel.stretch (track_id, first_phrase, first_bar, bars, key, chords)
select t.id, s.phrase, s.phrase * t.bars, t.bars,
  coalesce((
    select k.key from keys k where k.track_id = t.id and k.phrase <= s.phrase and s.phrase < t.next_phrase
    order by k.phrase desc limit 1
  ), t.key),
  array(
    select held.chords[(s.phrase * t.bars + n) % cardinality(held.chords) + 1]
    from generate_series(0, cardinality(held.chords) - 1) n order by n
  )
from starts s join kernel.track t on t.id = s.track_id, coalesce((
  select p.chords from kernel.past_chords p where p.track_id = t.id and p.until_bar > s.phrase * t.bars
  order by p.until_bar limit 1
), t.chords) held (chords);
drop table kernel.past_chords cascade;

-- A cell's swing is null if a person timed its notes by hand, so that they are never swung again.
alter table kernel.cell
  add column first_bar bigint, add column bars integer, add column swing double precision,
  drop constraint source_is_known,
  add constraint source_is_known check (source in ('reply', 'repeat', 'person', 'take')),
  disable trigger append_only;
update kernel.cell c set first_bar = c.phrase * t.bars, bars = t.bars, swing = case when c.source <> 'person' then 0.5 end
from kernel.track t where t.id = c.track_id;
alter table kernel.cell alter first_bar set not null, alter bars set not null, enable trigger append_only;

-- What the player was asked to fit, which decides where else the reply can stand in.
alter table kernel.booking add column first_bar bigint, add column bars integer, add column chords text[];
update kernel.booking b set first_bar = b.phrase * t.bars, bars = t.bars
from kernel.chair c join kernel.track t on t.id = c.track_id where c.id = b.chair_id;

alter table kernel.chair add column fallback text not null default 'repeat'
  constraint fallback_is_known check (fallback in ('repeat', 'silence'));

-- A cell that is locked, and so is played again with no model call.
create table kernel.take (
  cell_id bigint primary key references kernel.cell,
  track_id bigint not null references kernel.track,
  player text collate "C" not null,
  -- It returns at this bar of this section or, with no section, after every so many phrases of a vamp.
  section text,
  section_bar integer,
  every integer,
  constraint a_take_has_a_place_or_a_period check (
    (section is null) = (section_bar is null) and (section is null) <> (every is null)
  ),
  foreign key (track_id, section) references kernel.section on delete cascade
);
create index on kernel.take (track_id, player);

-- migrate:down
create table kernel.past_chords (
  track_id bigint not null references kernel.track,
  until_bar bigint not null,
  chords text[] not null,
  primary key (track_id, until_bar)
);
drop table kernel.take, kernel.stretch, kernel.step, kernel.section cascade;
alter table kernel.chair drop column fallback cascade;
alter table kernel.booking drop column first_bar cascade, drop column bars cascade, drop column chords cascade;
alter table kernel.cell drop column first_bar cascade, drop column bars cascade, drop column swing cascade;
alter table kernel.track drop column swing cascade, drop column chart cascade, drop column song_end cascade;

-- migrate:up

-- A person has no chair, so this holds their place among a track's MIDI channels.
create table kernel.part_channel (
  track_id bigint not null references kernel.track on delete cascade,
  player text collate "C" not null,
  -- The one that their notes ask for.
  written integer not null,
  channel integer not null,
  primary key (track_id, player, written)
);

-- migrate:down
drop table kernel.part_channel cascade;

-- migrate:up

-- The sustain pedal, controllers and pitch bend that go with the notes, as a cue carries them.
alter table kernel.cell add column controls jsonb not null default '[]';
alter table kernel.booking add column controls jsonb not null default '[]';

-- migrate:down
alter table kernel.booking drop column controls cascade;
alter table kernel.cell drop column controls cascade;

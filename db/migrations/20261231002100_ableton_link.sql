-- migrate:up

alter table kernel.node add column has_ableton_link boolean not null default false;

-- Ableton Link is named as a port, which an older node only finds missing. Two leaders would undo each other's tempo.
create unique index one_track_leads_ableton_link on kernel.track (clock_port)
where clock = 'send' and clock_port = 'ableton-link' and state <> 'deleted';

-- migrate:down
drop index kernel.one_track_leads_ableton_link;
alter table kernel.node drop column has_ableton_link cascade;

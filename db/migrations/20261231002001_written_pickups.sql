-- migrate:up

-- `pickup` is as it sounded, with the swing. Notation needs the same notes straight.
alter table kernel.booking add column written_pickup jsonb not null default '[]';
update kernel.booking set written_pickup = pickup where pickup <> '[]';

-- migrate:down
alter table kernel.booking drop column written_pickup cascade;

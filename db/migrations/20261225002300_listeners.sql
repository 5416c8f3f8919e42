-- migrate:up

-- The attachment that a track plays for. It has no foreign key, since the track must see that it has gone.
alter table kernel.track add column listener uuid;

-- migrate:down
alter table kernel.track drop column listener;

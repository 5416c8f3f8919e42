-- migrate:up

-- The version at which a conversation began with the whole of its window. Null if it began with less, to fit.
alter table kernel.conversation add column opened_version bigint;

-- migrate:down
alter table kernel.conversation drop column opened_version;

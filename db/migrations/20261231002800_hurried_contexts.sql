-- migrate:up

-- As context_type.is_hurried, for a context of any type while its replies are wanted at once.
alter table kernel.context add column is_hurried boolean not null default false;

-- migrate:down
alter table kernel.context drop column is_hurried cascade;

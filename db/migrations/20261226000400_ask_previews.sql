-- migrate:up

-- What the call would do to files, as they were when it was raised. Null where no reviewer was asked.
alter table kernel.ask add column previews jsonb;

-- migrate:down
alter table kernel.ask drop column previews cascade;

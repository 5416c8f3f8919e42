-- migrate:up

-- So that no view need read the credential's hash.
alter table kernel.schedule add column has_trigger boolean generated always as (digest is not null) stored;

-- migrate:down
alter table kernel.schedule drop column has_trigger cascade;

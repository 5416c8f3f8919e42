-- migrate:up

alter table kernel.try
  -- The metric that ranks its attempts, as their checks print it.
  add column metric text,
  add column higher_is_better boolean not null default false;
-- The last value of each metric that its check printed.
alter table kernel.attempt add column metrics jsonb not null default '{}';

-- Each has gained a column, which `create or replace` cannot add.
drop function if exists kj.command_of, kj.input_versions;

-- migrate:down
alter table kernel.attempt drop column metrics cascade;
alter table kernel.try drop column metric cascade, drop column higher_is_better cascade;

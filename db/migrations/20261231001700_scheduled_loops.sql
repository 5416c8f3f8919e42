-- migrate:up

-- The end of such a loop is told by its schedule, which knows whether there is anything to tell.
alter table kernel.loop add column is_scheduled boolean not null default false;
update kernel.loop l set is_scheduled = true from kernel.schedule_run r where r.job_id = l.context_id;

-- migrate:down
alter table kernel.loop drop column is_scheduled cascade;

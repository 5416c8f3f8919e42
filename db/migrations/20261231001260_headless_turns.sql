-- migrate:up

-- Set for a prompt that comes from a script, where nobody could answer a question.
alter table kernel.turn add column is_headless boolean not null default false;

-- Such a turn is offered the tools of its context's latest conversation.
create index conversations_by_context on kernel.conversation (context_id, id);

-- True of the contexts that exist now, until their next turn gives them the tools that their rc did not know.
alter table kernel.context add column has_first_loadout boolean not null default true;
alter table kernel.context alter column has_first_loadout set default false;

-- migrate:down
alter table kernel.context drop column has_first_loadout cascade;
drop index kernel.conversations_by_context;
alter table kernel.turn drop column is_headless cascade;

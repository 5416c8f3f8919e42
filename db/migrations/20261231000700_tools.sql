-- migrate:up

-- Set by a workflow whose contexts run with nobody watching, so that their models put no questions.
alter table kernel.context add column works_alone boolean not null default false;

alter table kernel.cast add column line_tags boolean not null default false;
-- What is offered in place of `definition` where a cast asks for line tags.
alter table kernel.tool add column tagged_definition text;

-- Web search goes to a SearXNG server, or to a model whose service searches.
alter table kernel.setting
  add column searxng_url text,
  add column search_backend_id integer references kernel.backend,
  add column search_model text,
  add constraint a_search_model_has_a_backend check ((search_backend_id is null) = (search_model is null)),
  add constraint web_search_has_one_provider check (num_nonnulls(searxng_url, search_model) <= 1);

-- migrate:down
alter table kernel.setting
  drop column searxng_url cascade, drop column search_backend_id cascade, drop column search_model cascade;
alter table kernel.tool drop column tagged_definition cascade;
alter table kernel.cast drop column line_tags cascade;
alter table kernel.context drop column works_alone cascade;

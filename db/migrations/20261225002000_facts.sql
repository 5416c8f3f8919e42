-- migrate:up

-- Every fork's rc asks for the latest fact on a topic, and must not read the whole context for it.
create index revisions_of_facts on kernel.revision (context_id, version) where detail ? 'fact';

-- migrate:down
drop index kernel.revisions_of_facts;

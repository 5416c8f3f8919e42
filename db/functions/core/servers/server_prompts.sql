create or replace view kj.server_prompts as
select s.name as server, p.name, p.description, p.arguments
from kernel.server s, jsonb_to_recordset(s.prompts) p (name text, description text, arguments jsonb)
where s.state <> 'disabled';

comment on view kj.server_prompts is 'The prompts that servers offer, which a person calls as /SERVER:NAME.';

create or replace view kernel.remembered as
select * from kernel.rule r where not exists (select from kernel.forgotten_rule f where f.rule_id = r.id);

comment on view kernel.remembered is 'The learned rules in force.';

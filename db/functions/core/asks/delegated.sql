create or replace view kernel.delegated as
select * from (select distinct on (director_id) * from kernel.delegation order by director_id, id desc) newest
where reviewer_id is not null;

comment on view kernel.delegated is 'The delegations in force.';

create or replace view kj.release as
select version, migration, digest from kernel.release;

comment on view kj.release is 'The release that installed this schema, its newest migration and a hash of its SQL.';

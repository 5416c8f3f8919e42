create or replace view kernel.protected_objects as
select f.value ->> 'hash' as hash from kernel.originals o, jsonb_each(o.described -> 'files') f;

comment on view kernel.protected_objects is 'The stored files that a check has yet to be run against.';

create or replace function kernel.arrived_id(wanted text, named anyelement, is_optional boolean default false)
returns bigint
language sql stable
as $$ select (kernel.arrived(wanted, named::text, is_optional)).id $$;

comment on function kernel.arrived_id is 'The number that a record of the export has here.';

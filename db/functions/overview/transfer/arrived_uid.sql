create or replace function kernel.arrived_uid(wanted text, named anyelement, is_optional boolean default false)
returns uuid
language sql stable
as $$ select (kernel.arrived(wanted, named::text, is_optional)).uid $$;

comment on function kernel.arrived_uid is 'The id that a context or an ask of the export has here.';

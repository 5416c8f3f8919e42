create or replace function kernel.deepest_level()
returns integer
language sql immutable
as $$ select 2 $$;

comment on function kernel.deepest_level is 'How many times a job can be handed down: to a child, and to its child.';

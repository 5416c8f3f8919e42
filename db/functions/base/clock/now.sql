create or replace function kernel.now()
returns timestamptz
language sql volatile
as $$ select clock_timestamp() $$;

comment on function kernel.now is 'The only clock. Tests replace this function to set the time.';

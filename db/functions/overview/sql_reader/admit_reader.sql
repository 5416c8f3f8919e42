create or replace function kernel.admit_reader(role name)
returns void
language plpgsql
as $$
begin
  perform kernel.dismiss(role);
  execute format('grant usage on schema kj to %1$I; grant select on all tables in schema kj to %1$I', role);
  -- Whatever changes anything is volatile, so a new function falls on the right side by itself.
  execute format('grant execute on function %s to %I', (
    select string_agg(p.oid::regprocedure::text, ', ') from pg_proc p
    where p.pronamespace = 'kj'::regnamespace and p.provolatile <> 'v'
  ), role);
end $$;

comment on function kernel.admit_reader is 'Grant a role the views and the stable functions of schema kj, and no more.';

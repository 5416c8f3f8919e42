create or replace function kernel.admit(role name)
returns void
language plpgsql
as $$
begin
  execute format(
    'grant usage on schema kj to %1$I; grant execute on all functions in schema kj to %1$I; '
    'grant select on all tables in schema kj to %1$I', role
  );
end $$;

comment on function kernel.admit is 'Grant a role the public API, and nothing else.';

create or replace function kernel.dismiss(role name)
returns void
language plpgsql
as $$
begin
  execute format(
    'revoke all on all tables in schema kj from %1$I; revoke all on all functions in schema kj from %1$I; '
    'revoke all on schema kj from %1$I', role
  );
end $$;

comment on function kernel.dismiss is 'Take back all that a role was granted in schema kj.';

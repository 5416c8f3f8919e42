create or replace function kernel.grant_node(role name)
returns void
language plpgsql
as $$
begin
  perform kernel.dismiss(role);
  execute format(
    'grant usage on schema kj to %1$I; grant select on kj.release to %1$I; grant execute on function %2$s to %1$I',
    role, (
      select string_agg(oid::regprocedure::text, ', ') from pg_proc
      where pronamespace = 'kj'::regnamespace and (proname like 'node\_%' or proname = 'database_time')
    )
  );
end $$;

comment on function kernel.grant_node is 'Leave a role with the clock and the functions kj.node_*, and nothing else.';

create or replace function kernel.run_deferred_setup(target bigint)
returns void
language sql
as $$
  select kernel.enqueue_rc(c.id, 'create')
  from kernel.context c
  where c.id = target and c.defers_setup and c.setup_version is null
    and not exists (select from kernel.job j where j.context_id = c.id and j.argument ->> 'step' = 'create')
$$;

comment on function kernel.run_deferred_setup is 'Queue the set-up that a context was made without, as it is reopened.';

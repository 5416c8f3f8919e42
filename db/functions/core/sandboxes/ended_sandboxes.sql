create or replace function kj_worker.ended_sandboxes(contexts uuid[])
returns setof uuid
language sql stable security definer set search_path = ''
as $$
  select kernel.require_service();
  select named from unnest(contexts) named
  where not exists (select from kernel.context c where c.uid = named and c.state <> 'archived');
$$;

comment on function kj_worker.ended_sandboxes is 'Those of some contexts that can have no more use for a sandbox.';

create or replace function kj_worker.versions(contexts uuid[])
returns table (id uuid, version bigint)
language sql stable security definer set search_path = ''
as $$
  select c.uid, h.version from kernel.context c join kernel.head h on h.context_id = c.id where c.uid = any (contexts)
$$;

comment on function kj_worker.versions is 'The version of each of these contexts: one poll for all that are followed.';

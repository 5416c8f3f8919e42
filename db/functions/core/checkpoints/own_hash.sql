create or replace function kj_worker.own_hash(context uuid, path text)
returns text
language sql stable security definer set search_path = ''
as $$
  select (l.after).hash from kernel.last_change($2) l, kernel.find_context($1::text) here
  where not l.is_unsure and (l.context_id = here or (l.cause = 'rewind' and l.other_context_id = here))
$$;

comment on function kj_worker.own_hash is
  'The hash that a file was left with, if its newest change was by a context''s own call, job or restore.';

create or replace function kj_worker.seen_hash(context uuid, path text)
returns text
language sql stable security definer set search_path = ''
as $$
  select r.detail ->> 'sha256' from kernel.revisions(kernel.find_context($1::text)) r
  where r.detail ->> 'path' = $2 and r.detail ? 'sha256' and not r.excluded
  order by r.born_version desc limit 1
$$;

comment on function kj_worker.seen_hash is
  'The hash that a file had when a context last read or wrote it. Forks inherit it with the block.';

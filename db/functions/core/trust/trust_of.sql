create or replace function kj.trust_of(folder text)
returns setof kj.trusted_folders
language sql stable security definer set search_path = ''
as $$
  select t.* from kj.trusted_folders t
  where kernel.is_plain_path($1) and starts_with($1 || '/', rtrim(t.folder, '/') || '/')
  order by length(t.folder) desc limit 1
$$;

comment on function kj.trust_of is
  'The answer that holds in a folder: its own, or else that of the nearest folder above it. No row if there is none.';

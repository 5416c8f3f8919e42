create or replace function kj.get_contents(hashes text[])
returns table (hash text, data bytea)
language sql stable security definer set search_path = ''
as $$
  select o.hash collate "default", whole.data
  from kernel.object o, lateral (
    select coalesce(string_agg(c.data, '' order by c.ordinal), '') from kernel.chunk c where c.object_id = o.id
  ) whole (data)
  where o.hash = any (hashes) and encode(sha256(whole.data), 'hex') = o.hash
$$;

comment on function kj.get_contents is
  'The bytes of several objects. One that is gone, redacted or damaged has no row.';

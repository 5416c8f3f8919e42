create or replace function kj.get_object(hash text)
returns bytea
language plpgsql stable security definer set search_path = ''
as $$
declare
  stored kernel.object := kernel.find_object(hash);
  whole bytea := (
    select coalesce(string_agg(data, '' order by ordinal), '') from kernel.chunk where object_id = stored.id
  );
begin
  if encode(sha256(whole), 'hex') <> stored.hash then
    return kernel.refuse_damaged(stored.hash);
  end if;
  return whole;
end $$;

comment on function kj.get_object is 'An object''s bytes, checked against its hash.';

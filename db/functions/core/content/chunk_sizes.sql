create or replace function kj.chunk_sizes(hash text)
returns integer[]
language plpgsql stable security definer set search_path = ''
as $$
declare
  stored kernel.object := kernel.find_object(hash);
  sizes integer[] := array(select length(c.data) from kernel.chunk c where c.object_id = stored.id order by c.ordinal);
begin
  if (select coalesce(sum(size), 0) from unnest(sizes) size) <> stored.size then
    perform kernel.refuse_damaged(stored.hash);
  end if;
  return sizes;
end $$;

comment on function kj.chunk_sizes is 'The length of each of an object''s chunks, to find a range with kj.read_chunk.';

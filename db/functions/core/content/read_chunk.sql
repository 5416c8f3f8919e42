create or replace function kj.read_chunk(hash text, ordinal integer)
returns bytea
language plpgsql stable security definer set search_path = ''
as $$
declare
  stored kernel.object := kernel.find_object(hash);
  piece kernel.chunk := (select c from kernel.chunk c where c.object_id = stored.id and c.ordinal = read_chunk.ordinal);
begin
  if sha256(piece.data) <> piece.digest then
    return kernel.refuse_damaged(stored.hash);
  end if;
  return piece.data;
end $$;

comment on function kj.read_chunk is
  'An object''s nth chunk, counting from 0, checked against its own digest. Null past the end.';

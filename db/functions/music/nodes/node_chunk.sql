create or replace function kj.node_chunk(session uuid, hash text, ordinal integer)
returns bytea
language plpgsql stable security definer set search_path = ''
as $$
begin
  perform kernel.require_node(session);
  if not exists (select from kernel.cue c where c.content_hash = hash) then
    raise 'no cue names the content %', to_json(hash)
      using errcode = 'KJN04', hint = 'a node reads only what it is cued to play; use kj.read_chunk for the rest';
  end if;
  return kj.read_chunk(hash, ordinal);
end $$;

comment on function kj.node_chunk is 'kj.read_chunk, for content that a cue names.';

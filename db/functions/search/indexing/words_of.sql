create or replace function kernel.words_of(content text)
returns tsvector
language plpgsql stable
as $$
declare
  parts tsvector := to_tsvector('kernel.words', kernel.parted(content));
begin
  if content !~ '[a-z0-9][A-Z]|[A-Z][A-Z][a-z]|[A-Za-z0-9][_-]+[A-Za-z0-9]' then
    return parts;
  end if;
  return parts || ts_delete(to_tsvector('kernel.words', kernel.joined(content)), tsvector_to_array(parts));
end $$;

comment on function kernel.words_of is 'What a passage is indexed by: its words, and its identifiers parted and whole.';

create or replace function kj.artefact(name text, version integer default null)
returns kj.artefacts
language plpgsql stable security definer set search_path = ''
as $$
declare
  wanted kj.artefacts;
begin
  select * into wanted from kj.artefacts a
  where a.name = artefact.name and (artefact.version is null or a.version = artefact.version)
  order by a.version desc limit 1;
  if not found then
    raise 'no artefact is promoted as %', to_json(concat(name, '@' || version))
      using errcode = 'KJK02', hint = 'see `kj artefact versions`';
  end if;
  return wanted;
end $$;

comment on function kj.artefact is 'One version of a promoted file, which is the latest unless given.';

create or replace function kj.require_artefact_name(name text)
returns text
language plpgsql stable security definer set search_path = ''
as $$
begin
  if (name ~ '^[A-Za-z0-9][A-Za-z0-9._-]{0,63}$') is not true then
    raise '% cannot name an artefact', to_json(name) using errcode = 'KJK01',
      hint = 'use up to 64 letters, digits, dots, dashes and underscores, such as churn-model; versions are numbered for you';
  end if;
  return name;
end $$;

comment on function kj.require_artefact_name is 'Refuse a name that no artefact can have.';

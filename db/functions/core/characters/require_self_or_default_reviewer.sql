create or replace function kernel.require_self_or_default_reviewer(who integer, deed text)
returns void
language plpgsql stable
as $$
begin
  if kernel.actor() <> kernel.default_reviewer() and kernel.actor() is distinct from who then
    raise 'only % may %', concat_ws(
      ' or ', kernel.name_of(nullif(who, kernel.default_reviewer())), kernel.name_of(kernel.default_reviewer())
    ), deed
      using errcode = 'KJ106', hint = format('ask %s, the default reviewer', kernel.name_of(kernel.default_reviewer()));
  end if;
end $$;

comment on function kernel.require_self_or_default_reviewer is
  'Refuse all but one character, if one is named, and the default reviewer.';

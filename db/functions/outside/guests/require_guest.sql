create or replace function kernel.require_guest()
returns integer
language plpgsql stable
as $$
declare
  guest kernel.character := (select c from kernel.character c where c.id = kernel.actor());
begin
  if guest.kind <> 'model' or guest.id = kernel.default_reviewer() or (kernel.acting_context()).id is not null
    or exists (select from kernel.context_type t where t.performer_id = guest.id and not t.is_outside) then
    raise 'an outside agent needs a model character of its own, and cannot act as %', guest.name
      using errcode = 'KJS01',
        hint = 'make one with `kj character create NAME --kind model`, and its token with `kj key add --as NAME`';
  end if;
  return guest.id;
end $$;

comment on function kernel.require_guest is
  'The caller, unless that is a person, the default reviewer, or a character that the kernel''s own models play.';

create or replace function kernel.require_person(deed text)
returns void
language plpgsql stable
as $$
begin
  perform kernel.actor();
  if (kernel.acting_context()).id is not null then
    raise 'a model''s shell or rc cannot %', deed
      using errcode = 'KJ319', hint = 'say what you need, and a person can do it';
  end if;
end $$;

comment on function kernel.require_person is 'Refuse a model the means to widen its own reach.';

create or replace function kernel.require_operator(deed text)
returns void
language plpgsql stable
as $$
begin
  perform kernel.require_person(deed);
  if exists (select from kernel.character where id = (select kernel.actor()) and kind = 'model') then
    raise 'a model cannot %', deed using errcode = 'KJC13', hint = 'say what you need, and a person can do it';
  end if;
end $$;

comment on function kernel.require_operator is
  'Keep budgets, prices and casts from a model, whether it acts from its shell or with a credential of its own.';

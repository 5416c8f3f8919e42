create or replace function kj.set_environment(context text, environment jsonb)
returns void
language plpgsql security definer set search_path = ''
as $$
declare
  target bigint := kernel.lock_context(context);
begin
  -- PATH decides what an unasked `ls` is, so a model may not choose it.
  if (kernel.acting_context()).id is not null or jsonb_typeof(environment) is distinct from 'object'
    or jsonb_path_exists(environment, 'strict $.* ? (@.type() != "string")') then
    raise 'an environment is an object of strings, and is set by a person'
      using errcode = 'KJ318', hint = 'write it like {"PATH": "/usr/bin"}; a model''s contexts inherit its own';
  end if;
  update kernel.context c set environment = set_environment.environment where c.id = target;
end $$;

comment on function kj.set_environment is
  'Give a context the PATH and toolchain variables that its commands run with. Workers ignore other names.';

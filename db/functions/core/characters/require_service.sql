create or replace function kernel.require_service()
returns void
language plpgsql stable
as $$
begin
  if not exists (select from kernel.login where role_name = session_user and is_service) then
    raise 'the Postgres role "%" is not a service login', session_user
      using errcode = 'KJ102', hint = 'run workers as the role that installed the kernel';
  end if;
end $$;

comment on function kernel.require_service is 'Refuse any caller but a service login.';

create or replace function kernel.actor()
returns integer
language plpgsql stable
as $$
declare
  -- A service may name another, for one transaction, with kj_worker.act_as.
  bound integer := (
    select case when is_service and current_setting('kj.actor', true) <> '' then current_setting('kj.actor')::integer
      else character_id end
    from kernel.login where role_name = session_user
  );
begin
  if bound is null then
    raise 'the Postgres role "%" is bound to no character', session_user
      using errcode = 'KJ101', hint = 'connect as the role that installed the kernel';
  end if;
  return bound;
end $$;

comment on function kernel.actor is 'The character making this call.';

create or replace function kernel.caller()
returns integer
language plpgsql stable
as $$
declare
  -- A service may name another, for one transaction, with kj_worker.act_as or kj_worker.act_with_token.
  bound integer := (
    select case when is_service and current_setting('kj.actor', true) <> '' then current_setting('kj.actor')::integer
      else character_id end
    from kernel.login where role_name = session_user
  );
begin
  if bound is null then
    raise 'the Postgres role "%" is bound to no character', session_user
      using errcode = 'KJ101', hint = 'the default reviewer can bind it with `kj key bind ROLE --as NAME`';
  end if;
  return bound;
end $$;

comment on function kernel.caller is
  'The character behind this call, even a retired one. Housekeeping asks for no more.';

create or replace function kernel.acting_context()
returns kernel.context
language sql stable
as $$
  select c.* from kernel.context c
  where c.uid = nullif(current_setting('kj.acting_in', true), '')::uuid
    and exists (select from kernel.login where role_name = session_user and is_service)
$$;

comment on function kernel.acting_context is 'The context whose shell or rc is making this call, if one is.';

create or replace function kernel.require_keyholder(owner integer)
returns void
language plpgsql stable
as $$
begin
  -- The service login owns the tables anyway, and is the way back in when a credential is lost.
  if coalesce(current_setting('kj.actor', true), '') = ''
    and exists (select from kernel.login where role_name = session_user and is_service) then
    return;
  elsif (kernel.acting_context()).id is not null then
    raise 'credentials cannot be managed from a model''s shell or from rc'
      using errcode = 'KJ109', hint = 'say what you need, and a person can do it at a terminal';
  end if;
  perform kernel.require_self_or_default_reviewer(owner, 'manage this credential');
end $$;

comment on function kernel.require_keyholder is
  'Refuse all but a credential''s own character, the default reviewer and the installing role.';

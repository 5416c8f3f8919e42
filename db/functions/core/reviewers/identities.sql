create or replace function kj.identities()
returns kj.identities
language plpgsql stable security definer set search_path = ''
as $$
declare
  here kernel.context := kernel.acting_context();
  me text := kernel.name_of(kernel.caller());
begin
  if here.id is null then
    return (me, me, null::text);
  end if;
  return (current_setting('kj.requester'), me, kernel.name_of((kernel.choose_reviewer(here)).reviewer_id));
end $$;

comment on function kj.identities is
  'The requester, performer and reviewer of this call. Outside a shell or rc the caller is its own requester.';

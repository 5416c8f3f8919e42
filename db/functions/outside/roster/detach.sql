create or replace function kj.detach(id uuid)
returns void
language plpgsql security definer set search_path = ''
as $$
begin
  delete from kernel.attachment a where a.id = detach.id and a.character_id = kernel.caller();
  if found then
    perform pg_notify('kj_roster', '');
  end if;
end $$;

comment on function kj.detach is 'Give up one of the caller''s own attachments, if it is still there.';

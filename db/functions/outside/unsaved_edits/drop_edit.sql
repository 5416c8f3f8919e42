create or replace function kj.drop_edit(edit text)
returns kj.unsaved_edit
language plpgsql security definer set search_path = ''
as $$
declare
  dropped kj.unsaved_edit := kj.unsaved_edit(edit);
begin
  delete from kernel.unsaved_edit e where e.id = dropped.id;
  return dropped;
end $$;

comment on function kj.drop_edit is 'Forget one of the caller''s unsaved edits.';

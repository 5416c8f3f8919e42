create or replace function kj.unsaved_edit(edit text)
returns kj.unsaved_edit
language plpgsql stable security definer set search_path = ''
as $$
declare
  found kj.unsaved_edit[] := array(select e from kj.unsaved_edits() e where starts_with(e.id::text, nullif(edit, '')));
begin
  if cardinality(found) <> 1 then
    raise '% names % of your unsaved edits', to_json(edit), cardinality(found)
      using errcode = 'KJT01', hint = 'use an id from `kj unsaved list`';
  end if;
  return found[1];
end $$;

comment on function kj.unsaved_edit is 'One of the caller''s unsaved edits, by its id or the start of that.';

create or replace function kernel.imported_label(wanted text)
returns text
language plpgsql
as $$
declare
  free text := wanted;
  tries integer := 1;
begin
  -- Labels have one index for each side of this state.
  while exists (select from kernel.context c where c.label = free and c.state <> 'archived')
    or exists (select from kernel.context c where c.label = free and c.state = 'archived' and c.deleted_at is null)
  loop
    tries := tries + 1;
    free := left(wanted, 90) || '-' || tries;
  end loop;
  return free;
end $$;

comment on function kernel.imported_label is 'A label, with a number after it if a context has it already.';

create or replace function kernel.require_edits(chosen bigint, searched text)
returns bigint
language plpgsql stable
as $$
begin
  if chosen is null then
    raise 'there are no file edits to undo in %', searched
      using errcode = 'KJ506', hint = '`kj rewind CONTEXT` lists what each prompt changed';
  end if;
  return chosen;
end $$;

comment on function kernel.require_edits is 'The turn that was chosen for an undo. It refuses if there was none.';

create or replace function kernel.refuse_export(fault text)
returns void
language plpgsql stable
as $$
begin
  raise 'the export is damaged: %', left(fault, 300)
    using errcode = 'KJX05', hint = 'nothing of it was imported; export it again, and copy the file unchanged';
end $$;

comment on function kernel.refuse_export is 'Refuse a whole export that no kernel would have written.';

create or replace function kernel.entry_with(
  entry kernel.entry, ordinal bigint, kept_bytes bigint default null, attachment text default null
)
returns kernel.entry
language plpgsql immutable
as $$
begin
  entry.ordinal := ordinal;
  entry.kept_bytes := coalesce(kept_bytes, entry.kept_bytes);
  entry.attachment := coalesce(attachment, entry.attachment);
  return entry;
end $$;

comment on function kernel.entry_with is 'An entry in another place, or with less of it sent. Null keeps what it had.';

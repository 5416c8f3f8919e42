create or replace function kernel.imported_id(target bigint, wanted text)
returns bigint
language plpgsql stable strict set enable_seqscan = off
as $$
begin
  return (select block_id from kernel.imported_block where context_id = target and key = wanted);
end $$;

comment on function kernel.imported_id is 'The block that a context imported under a key, if it did.';

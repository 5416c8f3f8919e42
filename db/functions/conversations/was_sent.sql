create or replace function kernel.was_sent(conversation bigint, block bigint)
returns boolean
language plpgsql stable cost 10000
as $$
begin
  return exists (
    select from kernel.entry e join kernel.revision r using (context_id, version)
    where e.conversation_id = conversation and r.block_id = block
  );
end $$;

comment on function kernel.was_sent is 'Whether a conversation holds some revision of a block.';

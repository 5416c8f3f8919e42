create or replace function kernel.extend_conversation(casting kernel.casting, tools text)
returns kernel.conversation
language plpgsql
as $$
declare
  target bigint := casting.context_id;
  open kernel.conversation := kernel.open_conversation(casting, tools);
  joined integer;
begin
  if open.id is null then
    update kernel.conversation set is_open = false where context_id = target and is_open;
    insert into kernel.conversation (context_id, preamble_id, version, length, backend_id, model)
    values (target, kernel.store_preamble(kernel.instructions(target), tools), 0, 0, casting.backend_id, casting.model)
    returning * into open;
  end if;

  insert into kernel.entry select * from kernel.joining(target, open);
  get diagnostics joined = row_count;
  update kernel.conversation set length = length + joined, version = kernel.require_version(target, null)
  where id = open.id
  returning * into open;
  return open;
end $$;

comment on function kernel.extend_conversation is 'Append what is new to a locked context''s conversation, starting one at a boundary.';

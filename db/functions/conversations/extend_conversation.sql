create or replace function kernel.extend_conversation(
  casting kernel.casting, out extended kernel.conversation, out joined kernel.entry[]
)
language plpgsql
as $$
declare
  target bigint := casting.context_id;
  open kernel.conversation := kernel.open_conversation(casting);
begin
  if open.id is null then
    perform kernel.close_conversation(target);
    insert into kernel.conversation (context_id, preamble_id, version, length, backend_id, model)
    values (
      target, kernel.store_preamble(kernel.instructions(target), kernel.tools(target)), 0, 0, casting.backend_id,
      casting.model
    )
    returning * into open;
  end if;

  with added as (insert into kernel.entry as e select * from kernel.joining(target, open) returning e)
  select coalesce(array_agg(e), '{}') into joined from added;
  update kernel.conversation set length = length + cardinality(joined), version = kernel.require_version(target, null)
  where id = open.id
  returning * into extended;
end $$;

comment on function kernel.extend_conversation is
  'Append what is new to a locked context''s conversation, starting one at a boundary. Gives it, and what joined.';

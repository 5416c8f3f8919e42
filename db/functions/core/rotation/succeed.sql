create or replace function kernel.succeed(source kernel.context)
returns bigint
language plpgsql
as $$
declare
  at_version bigint := kernel.require_version(source.id, null);
  successor kernel.context;
begin
  perform kernel.archive(source.id);
  -- As a child it stays under the same budgets.
  successor := kernel.branch(source.id, at_version, source.label, kernel.standing_blocks(source.id), null);
  -- It takes the predecessor's place whole, and so keeps its director and its reviewer.
  update kernel.context set seat = source.seat, creator_id = source.creator_id where id = successor.id;
  perform kernel.enqueue_rc(successor.id, 'rotate');
  return successor.id;
end $$;

comment on function kernel.succeed is 'Archive a locked context, and put a thin fork in its place under its label.';

create or replace function kernel.succeed(source kernel.context)
returns bigint
language plpgsql
as $$
declare
  at_version bigint := kernel.require_version(source.id, null);
  successor kernel.context;
  helpers bigint[];
begin
  perform kernel.archive(source.id);
  -- As a child it stays under the same budgets.
  successor := kernel.branch(source.id, at_version, source.label, kernel.standing_blocks(source.id), null);
  -- It takes the predecessor's place whole, and so keeps its director and its reviewer.
  update kernel.context set seat = source.seat, creator_id = source.creator_id where id = successor.id;
  -- It also leads the children that were given jobs.
  helpers := array(select c.id from kernel.context c where c.parent_id = source.id and c.level > source.level);
  if helpers <> '{}' then
    perform from kernel.head h where h.context_id = any (helpers) order by h.context_id for no key update;
    perform kernel.lock_forest();
    update kernel.context c set parent_id = successor.id where c.id = any (helpers) and c.parent_id = source.id;
    perform kernel.record_change(id, 'moved') from unnest(helpers) id;
  end if;
  perform kernel.enqueue_rc(successor.id, 'rotate');
  return successor.id;
end $$;

comment on function kernel.succeed is 'Archive a locked context, and put a thin fork in its place under its label.';

create or replace function kernel.stop_children(turn kernel.turn, awaited bigint[], ender integer)
returns void
language plpgsql
as $$
declare
  child kernel.turn;
  open record;
begin
  for child in
    select t.* from kernel.turn t join kernel.context c on c.id = t.context_id
    where t.id = any (awaited || array(
        select j.turn_id from kernel.open_assignments j where j.parent_turn_id = turn.id and j.is_awaited
      ))
      and kernel.is_child(c, turn.context_id, turn.performer_id)
    order by t.context_id
  loop
    perform from kernel.head h where h.context_id = child.context_id for no key update;
    perform kernel.end_turn(t, 'cancelled', ender => ender) from kernel.turn t
    where t.id = child.id and t.ended_at is null;
  end loop;
  for open in
    select j.ask_id, t.ended_at is null and not j.is_awaited as goes_on, kernel.tell_of_child(t.id, turn.context_id) as news
    from kernel.open_assignments j join kernel.turn t on t.id = j.turn_id where j.parent_turn_id = turn.id
  loop
    update kernel.assignment j set owes_report = open.goes_on where j.ask_id = open.ask_id;
    perform kernel.record_outcome(turn, open.ask_id, 'failed', null, open.news);
  end loop;
end $$;

comment on function kernel.stop_children is
  'As a turn is cut short, stop the children that it waits on, and close its open calls of `delegate`.';

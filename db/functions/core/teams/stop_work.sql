create or replace function kernel.stop_work(root bigint)
returns void
language plpgsql
as $$
declare
  member bigint;
begin
  for member in
    select t.context_id from kernel.descendants(root) below join kernel.turn t on t.context_id = below.id
    where t.ended_at is null order by t.context_id
  loop
    perform kernel.lock_contexts(array[member]);
    perform kernel.end_turn(t, 'cancelled', ender => kernel.caller())
    from kernel.turn t where t.context_id = member and t.ended_at is null;
  end loop;
end $$;

comment on function kernel.stop_work is 'Cancel every live turn in a context and below it.';

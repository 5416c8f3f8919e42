create or replace function kernel.relay_asks()
returns void
language plpgsql set plan_cache_mode = force_generic_plan set jit = off
as $$
declare
  due record;
begin
  for due in
    select r.context_id, r.ask_id, d.verdict, p.reviewer_id
    from kernel.relayed_ask r join kernel.head h using (context_id)
    left join kernel.decision d on d.ask_id = r.ask_id
    left join kernel.pending p on p.id = r.ask_id
    where d.ask_id is not null or p.reviewer_id <> r.reviewer_id
    for no key update of h, r skip locked
  loop
    delete from kernel.relayed_ask r where r.context_id = due.context_id;
    perform kernel.record_event(
      due.context_id, 'ask', jsonb_build_object('ask', due.ask_id, 'state', due.verdict, 'relayed', true)
    ) where due.verdict is not null;
  end loop;

  for due in
    select j.context_id, j.turn_id, b.ask_id, b.reviewer_id
    from kernel.job j join kernel.head h using (context_id), lateral (
      select * from kernel.asks_behind(array[j.turn_id]) b order by b.created_at, b.ask_id limit 1
    ) b
    where j.awaits_any is not null and j.worker_id is null
      and not exists (select from kernel.relayed_ask r where (r.context_id, r.ask_id) = (j.context_id, b.ask_id))
    for no key update of h, j skip locked
  loop
    insert into kernel.relayed_ask values (due.context_id, due.ask_id, due.reviewer_id)
    on conflict (context_id) do update set ask_id = excluded.ask_id, reviewer_id = excluded.reviewer_id;
    perform kernel.record_event(
      due.context_id, 'ask', jsonb_build_object('ask', due.ask_id, 'state', 'pending', 'relayed', true)
    );
    perform kernel.record_event(
      due.context_id, 'turn', jsonb_build_object('turn', due.turn_id, 'state', 'waiting', 'ask', due.ask_id)
    );
  end loop;
end $$;

comment on function kernel.relay_asks is
  'Put the ask that holds a waiting turn up on that turn''s own feed, and later its answer, so that whoever watches '
  'the parent sees it. It passes over a context that is locked.';

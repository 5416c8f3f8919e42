create or replace function kernel.report_children()
returns void
language plpgsql set plan_cache_mode = force_generic_plan set jit = off
as $$
declare
  due record;
  latest kernel.turn;
  woken bigint;
begin
  for due in
    select j.ask_id, j.context_id as giver_id, parent.id as context_id, parent.state as parent_state,
      t.state, t.ended_at, t.performer_id as author_id, child.label, asked.ask_id as asked_id,
      asked.reviewer_id = parent.performer_id as is_for_parent,
      -- Read any later, it might tell of an end for which a report would still be owed.
      kernel.tell_of_child(t.id, parent.id) as news
    from kernel.assignment j
    join kernel.turn t on t.id = j.turn_id
    join kernel.context child on child.id = t.context_id
    join kernel.context giver on giver.id = j.context_id
    -- A rotation hands the child to the successor.
    join kernel.context parent on parent.id = case giver.state when 'archived' then child.parent_id else giver.id end
    join kernel.head h on h.context_id = parent.id
    left join lateral (
      select * from kernel.asks_behind(array[t.id]) b
      order by b.reviewer_id <> parent.performer_id, b.created_at limit 1
    ) asked on true
    where j.owes_report and (t.ended_at is not null or asked.ask_id is distinct from j.reported_ask_id)
      and exists (select from kernel.outcome o where o.ask_id = j.ask_id)
      -- A parent that waits for it hears through its wait.
      and not exists (select from kernel.job w where w.context_id = parent.id and t.id = any (w.awaits_any))
    order by j.version
    for no key update of h, j skip locked
  loop
    update kernel.assignment j set owes_report = due.ended_at is null, reported_ask_id = due.asked_id
    where j.ask_id = due.ask_id;
    continue when due.parent_state = 'archived' or (due.ended_at is null and due.asked_id is null);
    if due.ended_at is null and not due.is_for_parent then
      perform kernel.add_block(due.context_id, due.author_id, 'system', 'notification', format(
        '%s waits for an approval: see `kj ledger show %s`.', due.label, left(due.asked_id::text, 8)
      ), detail => '{"aside": "child"}');
      continue;
    end if;

    select * into latest from kernel.turn t where t.id = coalesce(
      (select max(own.id) from kernel.turn own where own.context_id = due.context_id),
      (select max(own.id) from kernel.turn own where own.context_id = due.giver_id)
    );
    -- Whoever stopped either of them, or concluded or rewound the parent, wants no more model calls there.
    if latest.state = 'completed' and due.state <> 'cancelled' and due.parent_state = 'open' and not exists (
      select from kernel.checkpoint k
      where k.context_id = latest.context_id and k.version > latest.end_version and k.cause = 'rewind'
    ) then
      insert into kernel.turn (
        context_id, start_version, created_at, requester_id, performer_id, state, prompt_id, is_unattended,
        is_headless
      )
      select c.id, kernel.require_version(c.id, null), kernel.now(), latest.requester_id, c.performer_id, 'queued',
        case when latest.context_id = c.id then latest.prompt_id end, latest.is_unattended, latest.is_headless
      from kernel.context c where c.id = due.context_id
      returning id into woken;
      perform kernel.record_event(due.context_id, 'turn', jsonb_build_object('turn', woken, 'state', 'queued'));
      perform kernel.enqueue(due.context_id, 'turn', woken);
    end if;
    perform kernel.add_block(
      due.context_id, due.author_id, 'user', 'drift', due.news,
      content_type => 'text/markdown', detail => jsonb_build_object('drift', 'report', 'from', due.label)
    );
  end loop;
end $$;

comment on function kernel.report_children is
  'Tell each parent of a child in the background that has ended or asks, and wake it if it is idle. It passes over a '
  'context that is locked.';

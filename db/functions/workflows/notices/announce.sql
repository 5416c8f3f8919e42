create or replace function kj_worker.announce()
returns setof jsonb
language plpgsql security definer set search_path = ''
set lock_timeout = '100ms'
as $$
declare
  moment timestamptz := kernel.now();
begin
  perform kernel.require_service();
  if not exists (select from kernel.listener) or not pg_try_advisory_xact_lock(hashtextextended('kaijutsu.notices', 0))
  then
    return;
  end if;
  perform kernel.sound_notice(
    'blocked', jsonb_build_array(kernel.in_words(c.label) || case (select q.tool from kernel.ask q where q.id = a.id)
      when 'ask' then ' has a question for you.' else ' is waiting for your approval.' end),
    c.id, a.reviewer_id, a.id
  )
  from kernel.pending a
  join kernel.listener l on l.character_id = a.reviewer_id
  join kernel.context c on c.id = a.context_id
  where not exists (select from kernel.notice n where n.ask_id = a.id and n.character_id = a.reviewer_id);

  perform kernel.sound_notice(
    case k.state when 'done' then 'success' when 'gave_up' then 'error' else 'warning' end,
    jsonb_build_array(format(
      '%s %s, with %s of %s tasks done.', kernel.in_words(v.label),
      case k.state when 'done' then 'has finished' when 'gave_up' then 'gave up' else 'is out of budget' end,
      v.tasks_done, v.tasks
    )),
    c.id, k.starter_id, ended_loop => c.id
  )
  from kernel.listener l
  join kernel.loop k on k.starter_id = l.character_id and k.ended_at >= greatest(l.since, moment - interval '1 day')
  join kernel.context c on c.id = k.context_id
  join kj.loops v on v.id = c.uid
  where k.state <> 'stopped' and not exists (select from kernel.notice n where n.loop_id = k.context_id);

  -- Each is booked to go again, so it is not lost with a worker that dies while posting.
  return query
  update kernel.notice_post p
  set attempts = p.attempts + 1,
    due_at = case when p.attempts < 4 then moment + interval '20 seconds' * 3 ^ p.attempts end
  from kernel.listener l, kj.notices n
  where p.due_at <= moment and l.character_id = p.listener_id and n.id = p.notice_id
  returning jsonb_build_object(
    'listener', p.listener_id, 'url', l.webhook, 'notice', n.id, 'body', to_jsonb(n) - 'webhooks'
  );
end $$;

comment on function kj_worker.announce is
  'Call each listener, once, about an ask that awaits them or a loop that has ended. Returns the posts that are due.';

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
  where k.state <> 'stopped' and not k.is_scheduled
    and not exists (select from kernel.notice n where n.loop_id = k.context_id);

  return query select kernel.take_posts();
end $$;

comment on function kj_worker.announce is
  'Call each listener, once, about an ask that awaits them or a loop that has ended. Returns the posts that are due.';

create or replace function kernel.take_posts()
returns setof jsonb
language plpgsql
as $$
declare
  moment timestamptz := kernel.now();
begin
  update kernel.notice_post p set outcome = 'withdrawn', due_at = null
  from kernel.notice n
  where p.due_at is not null and n.id = p.notice_id and n.ask_id is not null
    and not exists (select from kernel.pending a where (a.id, a.reviewer_id) = (n.ask_id, p.listener_id));

  update kernel.notice_post p set due_at = null, error = 'the worker stopped while sending it'
  where p.due_at <= moment and p.attempts >= p.most_attempts;

  -- Each is booked to go again, so it is not lost with a worker that dies while posting.
  return query
  update kernel.notice_post p
  set attempts = p.attempts + 1, due_at = moment + least(interval '30 seconds' * 3 ^ p.attempts, interval '1 hour')
  from kernel.destinations d, kernel.listener l, kj.notices n
  where p.due_at <= moment and n.id = p.notice_id and l.character_id = p.listener_id
    and d.listener_id = p.listener_id and d.service is not distinct from p.service
  returning jsonb_build_object(
    'listener', p.listener_id, 'service', p.service, 'url', d.url, 'console', l.console,
    'notice', n.id, 'body', to_jsonb(n) - 'webhooks' - 'deliveries',
    'source', (select a.source from kernel.ask a where a.id = n.ask_id and l.shows_commands)
  );
end $$;

comment on function kernel.take_posts is
  'Hand out the posts that are due. One about an ask that no longer awaits its listener is withdrawn instead.';

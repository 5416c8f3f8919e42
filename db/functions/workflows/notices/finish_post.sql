create or replace function kj_worker.finish_post(listener integer, notice bigint, error text, service text default null)
returns void
language plpgsql security definer set search_path = ''
as $$
begin
  perform kernel.require_service();
  update kernel.notice_post p
  set error = finish_post.error,
    outcome = case when finish_post.error is null then 'delivered' else p.outcome end,
    due_at = case when finish_post.error is not null and p.attempts < p.most_attempts then p.due_at end
  where p.listener_id = listener and p.notice_id = notice and p.service is not distinct from finish_post.service
    and p.outcome is distinct from 'delivered';
end $$;

comment on function kj_worker.finish_post is 'Record how a post was answered. With no error, it is not posted again.';

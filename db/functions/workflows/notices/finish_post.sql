create or replace function kj_worker.finish_post(listener integer, notice bigint, error text)
returns void
language plpgsql security definer set search_path = ''
as $$
begin
  perform kernel.require_service();
  update kernel.notice_post p
  set error = finish_post.error, due_at = case when finish_post.error is not null then p.due_at end
  where p.listener_id = listener and p.notice_id = notice;
end $$;

comment on function kj_worker.finish_post is 'Record a webhook''s answer. With no error, it is not posted again.';

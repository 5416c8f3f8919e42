create or replace function kj.forget_run_folder(context text)
returns void
language plpgsql security definer set search_path = ''
as $$
declare
  target bigint := kernel.find_context(context);
  last_turn bigint;
begin
  perform kernel.actor();
  update kernel.schedule_run r set folder = null where r.context_id = target and r.ended_at is not null
  returning r.turn_id into last_turn;
  perform kj.mark_read(last_turn) where last_turn is not null;
end $$;

comment on function kj.forget_run_folder is
  'Record that a context''s own folder has been removed. If it is a scheduled run''s, that run waits no longer.';

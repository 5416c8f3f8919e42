create or replace function kj_worker.report_server(
  server text, digest text, error text, tools jsonb, prompts jsonb default null, is_legacy boolean default null,
  restarts integer default null
)
returns void
language plpgsql security definer set search_path = ''
as $$
begin
  perform kernel.require_service();
  update kernel.server s
  set state = case when report_server.error is null then 'ready' else 'failing' end, error = report_server.error,
    changed_at = kernel.now(), prompts = coalesce(report_server.prompts, s.prompts),
    is_legacy = coalesce(report_server.is_legacy, s.is_legacy)
  where s.name = server and s.digest = report_server.digest
    -- What was started before the last restart is about to be stopped, and says nothing of what will replace it.
    and s.restarts = coalesce(report_server.restarts, s.restarts);
  if found and tools is not null then
    perform kernel.store_tools(server, tools);
  end if;
end $$;

comment on function kj_worker.report_server is 'Record that a server answered, with what it offers, or why it did not.';

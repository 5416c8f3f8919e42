create or replace function kj.restart_server(server text)
returns kj.servers
language plpgsql security definer set search_path = ''
as $$
begin
  perform kernel.actor();
  -- It may have been upgraded, so it is asked for the newest protocol again.
  update kernel.server s
  set restarts = restarts + 1, state = 'starting', error = null, is_legacy = false, changed_at = kernel.now()
  where s.name = server and s.state <> 'disabled' and s.transport <> 'peer';
  if not found then
    raise 'no server named % is enabled', to_json(server) using errcode = 'KJB01', hint = 'see `kj server list`';
  end if;
  return (select v from kj.servers v where v.name = server);
end $$;

comment on function kj.restart_server is 'Have every worker stop a server and start it again. Calls under way fail.';

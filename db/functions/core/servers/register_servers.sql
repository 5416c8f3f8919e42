create or replace function kj_worker.register_servers(configured jsonb, is_news boolean)
returns void
language plpgsql security definer set search_path = ''
as $$
begin
  perform kernel.require_service();
  -- Every worker does this as the file changes.
  lock table kernel.server in exclusive mode;
  delete from kernel.server s
  where is_news and s.transport <> 'peer' and not configured @> jsonb_build_array(jsonb_build_object('name', s.name));
  insert into kernel.server as s (name, transport, digest, state, changed_at)
  select c.name, c.transport, c.digest, case when c.disabled then 'disabled' else 'starting' end, kernel.now()
  from jsonb_to_recordset(configured) c (name text, transport text, digest text, disabled boolean)
  on conflict (name) do update
  set transport = excluded.transport, digest = excluded.digest, state = excluded.state, error = null,
    changed_at = excluded.changed_at, is_legacy = false
  where is_news and s.digest <> excluded.digest;
  delete from kernel.server_tool t using kernel.server s where s.name = t.server and s.state = 'disabled';
end $$;

comment on function kj_worker.register_servers is
  'Record which servers are configured. Only a file that was just read overrules the rest, so that two workers with '
  'different files never take turns at undoing each other.';

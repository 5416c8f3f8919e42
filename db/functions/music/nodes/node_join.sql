create or replace function kj.node_join(name text, host text, pid integer)
returns uuid
language plpgsql security definer set search_path = ''
as $$
declare
  moment timestamptz := kernel.now();
  joined kernel.node;
begin
  -- It is not up until its first report, so nobody sees it without its ports.
  insert into kernel.node as n (name, session, character_id, host, pid, started_at, alive_until)
  values (kernel.require_name('node''s name', name), gen_random_uuid(), kernel.actor(), host, pid, moment, moment)
  on conflict on constraint node_names_are_unique do update
  set session = excluded.session, character_id = excluded.character_id, host = excluded.host, pid = excluded.pid,
    started_at = moment, alive_until = moment
  where n.character_id = excluded.character_id or n.alive_until <= moment
  returning * into joined;
  if not found then
    raise 'someone else is running a node named %', to_json(name)
      using errcode = 'KJN03', hint = 'choose another --name';
  end if;
  perform pg_notify('kj_cue', '-');
  return joined.session;
end $$;

comment on function kj.node_join is
  'Start a session as the audio node of this name. It replaces your own earlier one at once, crashed or not.';

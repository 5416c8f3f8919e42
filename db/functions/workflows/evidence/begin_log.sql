create or replace function kj.begin_log(
  context text, name text, command text, commit text default null, is_dirty boolean default null
)
returns bigint
language plpgsql security definer set search_path = ''
as $$
declare
  target bigint := kernel.lock_context(context);
  log bigint;
  block bigint;
begin
  if (kernel.acting_context()).id is not null then
    raise 'a model cannot write its own evidence'
      using errcode = 'KJV04', hint = 'give `evidence log NAME -- COMMAND` to the kj tool, which records what happens';
  end if;
  log := kernel.add_evidence(target, name, 'log', kernel.actor(), false, commit, is_dirty);
  block := kernel.add_block(
    target, kernel.actor(), 'system', 'notification', format(e'Evidence %s\n$ %s\n', name, command),
    content_type => 'text/vnd.kaijutsu.log'
  );
  update kernel.evidence set command = begin_log.command, block_id = block where id = log;
  return log;
end $$;

comment on function kj.begin_log is 'Record that the caller is starting a command on their own machine.';

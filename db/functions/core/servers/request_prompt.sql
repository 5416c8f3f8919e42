create or replace function kj.request_prompt(server text, prompt text, arguments jsonb, folder text default null)
returns uuid
language plpgsql security definer set search_path = ''
as $$
declare
  requester integer := kernel.actor();
  request uuid;
begin
  -- It reaches a server past the loadout and the gate, and may start one in the folder.
  perform kernel.require_operator('call a server''s prompt');
  if not exists (select from kj.server_prompts p where p.server = request_prompt.server and p.name = prompt) then
    raise 'the server % has no prompt %', to_json(server), to_json(prompt)
      using errcode = 'KJB03', hint = 'see `kj command list`';
  end if;
  -- Whoever asked for these has gone: no server is given this long to start and answer.
  delete from kernel.prompt_request r where r.created_at < kernel.now() - interval '3 hours';
  insert into kernel.prompt_request (server, prompt, arguments, folder, requester_id, created_at)
  values (server, prompt, arguments, folder, requester, kernel.now()) returning id into request;
  perform pg_notify('kj_work', 'prompts');
  return request;
end $$;

comment on function kj.request_prompt is 'Have a worker get a prompt from its server. `kj.collect_prompt` gives it.';

create or replace function kj_worker.claim_prompts(servers text[])
returns table (id uuid, server text, prompt text, arguments jsonb, folder text)
language sql security definer set search_path = ''
as $$
  select kernel.require_service();
  update kernel.prompt_request r set is_claimed = true where not r.is_claimed and r.server = any (servers)
  returning r.id, r.server, r.prompt, r.arguments, r.folder;
$$;

comment on function kj_worker.claim_prompts is 'Take the requests for some servers'' prompts. Each goes to one worker.';

create or replace function kj_worker.give_prompt(request uuid, reply jsonb)
returns void
language sql security definer set search_path = ''
as $$
  select kernel.require_service();
  update kernel.prompt_request r set reply = give_prompt.reply where r.id = request;
$$;

comment on function kj_worker.give_prompt is 'Leave a server''s prompt, or why there is none, for whoever asked.';
